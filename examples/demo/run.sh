#!/bin/sh
# Simulates a small peptide in water on the best device, for 20 ps or half a minute, whichever ends first.
set -eu
if [ $# -ne 1 ] || [ ! -x "$1" ]; then
  echo "Usage: $0 PATH_TO_SALTUS" >&2
  exit 1
fi
here=$(cd "$(dirname "$0")" && pwd)
saltus=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
results=$(dirname "$saltus")/demo

mkdir -p "$results"
cd "$results"
rm -f peptide.* peptide_prev.cpt
cp "$here/peptide.tpr" .
"$saltus" mdrun -deffnm peptide -v -maxh 0.008

echo
echo "The results are in $results:"
echo "  peptide.xtc (trajectory), peptide.edr (energies), peptide.log and peptide.cpt (checkpoint)"
if [ -e peptide.gro ]; then
  echo "  peptide.gro (final structure)"
else
  echo "The time ran out first. To finish the run, in that folder: $saltus mdrun -deffnm peptide -v -cpi"
fi
