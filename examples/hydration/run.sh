#!/bin/sh
# The hydration free energy of methanol, by decoupling it in nine windows of 110 ps. Needs GROMACS (set GMX to choose
# one) for the set-up and for `gmx bar`. Run it in an empty folder, with the engine's command as its arguments:
#   run.sh saltus mdrun
# JOBS windows run at a time: one by default.
set -eu
if [ $# -eq 0 ]; then
  echo "Usage: $0 saltus mdrun [FLAG...]" >&2
  exit 1
fi
here=$(cd "$(dirname "$0")" && pwd)
gmx() { command "${GMX:-gmx}" -quiet -nobackup "$@"; }

cp "$here/topol.top" .
gmx solvate -cp "$here/methanol.gro" -cs spc216 -p topol.top -o wet.gro
printf '%s\n' integrator=steep nsteps=300 coulombtype=PME rcoulomb=0.9 rvdw=0.9 constraints=h-bonds > relax.mdp
gmx grompp -f relax.mdp -c wet.gro -o relax.tpr
"$@" -deffnm relax

for i in 0 1 2 3 4 5 6 7 8; do
  { cat "$here/window.mdp"; printf '%s\n' "init-lambda-state = $i" "ld-seed = 1$i" "gen-seed = 2$i"; } > "window$i.mdp"
  gmx grompp -f "window$i.mdp" -c relax.gro -o "window$i.tpr"
done
seq 0 8 | xargs -P "${JOBS:-1}" -I {} "$@" -deffnm window{}

# The first 10 ps of each window are for settling.
gmx bar -f window?.xvg -b 10 -o bar.xvg > bar.txt
awk '/^total/ { printf "Hydration free energy: %.2f +/- %.2f kJ/mol\n", -$(NF - 2), $NF }' bar.txt
