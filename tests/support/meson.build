# For a test's executable(): dependencies: test_support.
test_support = declare_dependency(
  link_with: static_library(
    'test_support',
    'test_daemon.c',
    c_args: [
      '-DTEST_CLCD="@0@"'.format(meson.project_build_root() / 'daemon/broker/clcd'),
      '-DTEST_POCL_CACHE="@0@"'.format(meson.project_build_root() / 'pocl-cache'),
      '-DTEST_VENDORS="@0@"'.format(meson.project_source_root() / 'tests/harness/vendors'),
    ],
    include_directories: root_include,
    dependencies: [criterion, libclcd],
  ),
  include_directories: root_include,
  dependencies: [criterion, libclcd],
)

# For a test(), with the executable as its first argument.
with_daemon = find_program('with_daemon.py')
