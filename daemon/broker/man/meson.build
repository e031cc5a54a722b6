broker_scdoc = find_program('scdoc', required: false)
if broker_scdoc.found()
  foreach page, section : {'clcd': '8', 'clcd.conf': '5'}
    custom_target(
      input: '@0@.@1@.scd'.format(page, section),
      output: '@0@.@1@'.format(page, section),
      command: broker_scdoc,
      feed: true,
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man' + section,
    )
  endforeach
endif
