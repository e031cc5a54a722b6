subdir('lib')
subdir('ctl')
subdir('icd')
subdir('examples')
