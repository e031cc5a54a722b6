subdir('common')
subdir('worker')
subdir('broker')
