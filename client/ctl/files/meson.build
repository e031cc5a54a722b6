ctl_files_sources = files(
  'cells.c',
  'columns.c',
  'delimiter.c',
  'evidence.c',
  'format.c',
  'lines.c',
  'npy_header.c',
  'npy_reader.c',
  'number.c',
  'number_scan.c',
  'preamble.c',
  'reader.c',
  'report.c',
  'rows.c',
  'shape.c',
  'source.c',
  'text_reader.c',
  'transposer.c',
  'writer.c',
)
ctl_files_library = static_library(
  'ctl-files',
  ctl_files_sources,
  include_directories: root_include,
  dependencies: [libclcd, libm],
  implicit_include_directories: false,
)
ctl_files = declare_dependency(
  link_with: ctl_files_library,
  include_directories: root_include,
  dependencies: [libclcd, libm],
)
