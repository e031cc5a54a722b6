small_blocks = declare_dependency(
  sources: meson.project_source_root() / 'client/ctl/files/transposer.c',
  compile_args: '-DBLOCK_BYTES=64',
)
foreach name, extra : {'text': [], 'npy': [small_blocks], 'round_trip': []}
  fuzz_targets += {
    'files_' + name: {'sources': files(name + '.c', 'array.c'), 'dependencies': [ctl_files, extra]},
  }
endforeach
