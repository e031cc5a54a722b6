subdir('demo')
subdir('toolkit')
