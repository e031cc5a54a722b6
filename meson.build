project(
  'clcd',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized', 'libdir=lib'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DCLCD_VERSION_TEXT="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wshadow',
    '-Wvla',
    '-Wformat=2',
    '-Wstrict-prototypes',
    '-Wmissing-prototypes',
    '-Wno-format-truncation',
    '-fstack-protector-strong',
  ),
  language: 'c',
)

root_include = include_directories('.')
libm = cc.find_library('m')
threads = dependency('threads')
msgpack = dependency('msgpack-c', 'msgpack')

subdir('proto')
subdir('kernels')
if get_option('library_only')
  subdir('client/lib')
  subdir_done()
endif

libuv = dependency('libuv')
opencl = dependency('OpenCL')
opencl_headers = opencl.partial_dependency(compile_args: true, includes: true)

subdir('daemon')
subdir('client')
subdir('systemd')
subdir('tests/bench/load')
if get_option('tests')
  subdir('tests')
endif
