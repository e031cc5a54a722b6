configure_file(
  input: 'clcd.service.in',
  output: 'clcd.service',
  configuration: {'bindir': bindir},
  install_dir: 'lib/systemd/system',
)
install_data('clcd.socket', install_dir: 'lib/systemd/system')
