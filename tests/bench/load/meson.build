# One set of workloads, linked once with plain OpenCL and once with libclcd.
load_library = static_library(
  'bench-load',
  'data_workloads.c',
  'kernel_workloads.c',
  'main.c',
  'settings.c',
  'work.c',
  include_directories: root_include,
  implicit_include_directories: false,
)
load_dependencies = [libm, threads]

executable(
  'bench-opencl',
  'device_opencl.c',
  c_args: '-DCL_TARGET_OPENCL_VERSION=120',
  link_whole: load_library,
  dependencies: [opencl, load_dependencies],
  implicit_include_directories: false,
  install: true,
  install_dir: demo_directory,
)
executable(
  'bench-clcd',
  'device_clcd.c',
  link_whole: load_library,
  dependencies: [libclcd, load_dependencies],
  implicit_include_directories: false,
  install: true,
  install_dir: demo_directory,
  install_rpath: demo_rpath,
)
