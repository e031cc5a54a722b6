<<<<<<< Updated upstream
subdir('toolkit')
=======
subdir('demo')
>>>>>>> Stashed changes
