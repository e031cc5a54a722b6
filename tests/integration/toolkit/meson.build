foreach area, sources : {
  'builtins': ['bbox_test.c', 'reduce_test.c', 'reduce_sharing_test.c'],
  'toolkit': [
    'device_test.c',
    'invoke_test.c',
    'launch_test.c',
    'mirror_test.c',
    'packer_test.c',
    'printf_test.c',
    'typed_test.c',
  ],
}
  program = executable(
    area + '-tests',
    sources,
    'fixture.c',
    dependencies: [test_support, threads, libm],
    implicit_include_directories: false,
  )
  test(
    area,
    with_daemon,
    args: [program, criterion_arguments],
    env: test_environment,
    suite: 'toolkit',
    timeout: 600,
  )
endforeach
