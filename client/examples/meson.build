subdir('basics')
subdir('demo')
subdir('toolkit')
