#!/bin/sh
# Joins the library's objects into one and makes its own symbols local, so that a program linked
# with the static archive sees only clcd_* names.
# Usage: prelink.sh OUTPUT ARCHIVE OBJCOPY COMPILER...
set -eu
output=$1 archive=$2 objcopy=$3
shift 3
"$@" -r -nostdlib -o "$output" -Wl,--whole-archive "$archive" -Wl,--no-whole-archive
"$objcopy" --wildcard --keep-global-symbol='clcd_*' "$output"
