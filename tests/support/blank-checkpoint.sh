#!/bin/sh
# Blanks the program path and host name in a checkpoint that GROMACS wrote on this machine.
set -eu
program=$(grep -aoE '/[[:graph:]]*/gmx[_a-z]*' "$1" | head -1) host=$(hostname) \
  perl -0777 -pi -e 'for $text ($ENV{program}, $ENV{host}) { s/\Q$text\E/"-" x length $text/e }' "$1"
