subdir('toolkit')
