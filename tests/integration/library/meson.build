test(
  'library',
  executable(
    'library-tests',
    'command_test.c',
    'connect_test.c',
    'fixture.c',
    'handoff_test.c',
    'progress_test.c',
    'recovery_test.c',
    'transfer_test.c',
    dependencies: [test_support, threads],
    implicit_include_directories: false,
  ),
  args: criterion_arguments,
  env: test_environment,
  suite: 'library',
  timeout: 600,
)
