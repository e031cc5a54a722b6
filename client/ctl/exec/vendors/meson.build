# What `clcdctl exec` shows OpenCL's loader: a directory that names clcd's driver and no other.
configure_file(
  input: 'clcd.icd.in',
  output: 'clcd.icd',
  configuration: {'directory': meson.project_build_root() / 'client/icd'},
)
subdir('installed')
