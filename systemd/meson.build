subdir('system')
subdir('user')
install_data('sysusers.conf', rename: 'clcd.conf', install_dir: 'lib/sysusers.d')

# Installing again must not replace a configuration that somebody has edited.
meson.add_install_script(
  'sh', '-c', 'test -e "$DESTDIR$2" || install -D -m 644 "$1" "$DESTDIR$2"',
  'install-config', files('clcd.conf'), system_config,
)
