foreach example : ['blur', 'split']
  executable(example, example + '.c', dependencies: [libclcd, threads])
endforeach
