foreach name : ['text', 'npy', 'round_trip']
  fuzz_targets += {
    'files_' + name: {'sources': files(name + '.c', 'array.c'), 'dependencies': [ctl_files]},
  }
endforeach
