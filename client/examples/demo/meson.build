# scripts/demo and scripts/bench look for their programs here.
demo_directory = get_option('libexecdir') / 'clcd'
demo_rpath = get_option('prefix') / get_option('libdir')
if get_option('libexecdir') == 'libexec' and not get_option('libdir').startswith('/')
  demo_rpath = '$ORIGIN/../..' / get_option('libdir')
endif

foreach name : ['upload', 'compute']
  executable(
    'demo-' + name,
    name + '.c',
    dependencies: [libclcd, libm],
    install: true,
    install_dir: demo_directory,
    install_rpath: demo_rpath,
  )
endforeach
