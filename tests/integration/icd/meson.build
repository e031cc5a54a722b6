test(
  'icd',
  executable(
    'test_icd',
    'fixture.c',
    'test_callbacks.c',
    'test_faults.c',
    'test_memory.c',
    'test_named.c',
    'test_order.c',
    'test_programs.c',
    c_args: '-DTEST_ICD="@0@"'.format(icd.full_path()),
    dependencies: [test_support, opencl, threads],
  ),
  args: criterion_arguments,
  depends: icd,
  env: test_environment,
  timeout: 300,
)
