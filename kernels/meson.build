install_data('reduce.cl', install_dir: get_option('datadir') / 'clcd' / 'kernels')

# The same text as a C string literal, for libclcd to include.
reduce_text = import('fs').read('reduce.cl')
foreach escape : [['\\', '\\\\'], ['"', '\\"'], ['?', '\\?'], ['\n', '\\n" \\\n"']]
  reduce_text = reduce_text.replace(escape[0], escape[1])
endforeach
configure_file(
  output: 'embedded.h',
  configuration: {'KERNELS_REDUCE_SOURCE': '"' + reduce_text + '"'},
)
