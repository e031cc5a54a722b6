configure_file(
  input: '../clcd.icd.in',
  output: 'clcd.icd',
  configuration: {'directory': private_lib},
  install_dir: private_lib / 'vendors',
)
