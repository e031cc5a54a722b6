toolkit_sources = files(
  'builtins.c',
  'invoke.c',
  'mirror.c',
  'numbers.c',
  'packer.c',
  'reduce.c',
  'reduction.c',
  'replicate.c',
  'slice.c',
  'steps.c',
  'work_size.c',
)
