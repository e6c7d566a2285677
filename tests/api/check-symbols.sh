#!/bin/sh
# Usage: check-symbols.sh LIBRARY.so LIBRARY.a. Each must export exactly what symbols.txt lists. Add a new function to
# the list; never take one from it, since programs that were linked with it would no longer start.
set -eu
list=$(dirname "$0")/symbols.txt
# A sanitizer adds symbols of its own.
exported() { nm --defined-only --extern-only "$@" | awk 'NF == 3 && $3 !~ /^_/ { print $3 }' | LC_ALL=C sort; }
exported --dynamic "$1" | diff "$list" -
exported "$2" | diff "$list" -
! grep -v '^saltus_' "$list"
