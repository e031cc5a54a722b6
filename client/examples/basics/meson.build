foreach example : ['consumer', 'producer', 'scale']
  executable(example, example + '.c', dependencies: libclcd)
endforeach
