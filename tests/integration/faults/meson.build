shared_module(
  'test-driver',
  'driver.c',
  dependencies: [opencl_headers, dependency('dl'), threads],
  gnu_symbol_visibility: 'hidden',
)
