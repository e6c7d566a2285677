#!/bin/sh
# Remakes the ladders of three replicas in this folder with GROMACS (set GMX to choose one).
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
gmx() { command "${GMX:-gmx}" -quiet -nobackup "$@"; }

# input NAME [OPTION=VALUE...]
seed=0
input() {
  name=$1 seed=$((seed + 1))
  shift
  printf '%s\n' tc-grps=System nstlog=0 ld-seed=$seed "$@" > run.mdp
  gmx grompp -f run.mdp -c start.gro $references -o "$here/$name.tpr" -maxwarn 9
}

# The water of the folder above, at three temperatures and pressures.
references=
gmx editconf -f "$here/../md.tpr" -o start.gro
cat > topol.top <<END
#include "amber99sb-ildn.ff/forcefield.itp"
#include "amber99sb-ildn.ff/tip3p.itp"
[ system ]
A drop of water
[ molecules ]
SOL $(grep -c OW start.gro)
END
for r in 0 1 2; do
  input water$r coulombtype=pme rcoulomb=0.55 rvdw=0.55 fourierspacing=0.16 nstlist=5 dt=0.002 nsteps=600 \
    tcoupl=v-rescale tau-t=0.5 ref-t=$((300 + 6 * r)) nsttcouple=10 pcoupl=c-rescale tau-p=5 ref-p=$((1 + 200 * r)) \
    compressibility=4.5e-5 nstpcouple=10 nstcomm=30 nstcalcenergy=3 nstenergy=21 nstxout-compressed=7 nstvout=90
done

# beads COUNT BOX [LINES OF THE MOLECULE]: beads that feel nothing of each other.
beads() {
  printf '[ defaults ]\n1 1\n[ atomtypes ]\nB 10 0 A 0 0\n[ moleculetype ]\nBead 1\n[ atoms ]\n1 B 1 BEAD B 1\n' > topol.top
  printf "${3-}[ system ]\nBeads\n[ molecules ]\nBead $1\n" >> topol.top
  awk -v n="$1" -v box="$2" 'BEGIN {
    print "Beads\n" n
    for (i = 0; i < n; i++) printf "%5dBEAD     B%5d%8.3f%8.3f%8.3f\n", i + 1, i + 1, i % 4 + 1, int(i / 4) % 4 + 1, int(i / 16) + 1
    print box, box, box
  }' > start.gro
}
langevin="integrator=sd dt=0.02 comm-mode=none coulombtype=cut-off rcoulomb=0.3 rvdw=0.3 verlet-buffer-tolerance=-1
          rlist=0.3 nstlist=50 nstcalcenergy=10 nstenergy=10 gen-vel=yes gen-seed=1"

# Four beads on springs of 1000, 2000 and 1500 kJ/(mol nm^2), at 300, 400 and 450 K.
references="-r start.gro"
beads 4 5 '[ position_restraints ]\n1 1 1000 1000 1000 2000 2000 2000\n'
r=0
for temperature in 300 400 450; do
  input springs$r $langevin tau-t=0.5 ref-t=$temperature free-energy=yes "restraint-lambdas=0 1 0.5" \
    init-lambda-state=$r calc-lambda-neighbors=-1 nstdhdl=1000
  r=$((r + 1))
done
input blinkered $langevin tau-t=0.5 ref-t=300 free-energy=yes "restraint-lambdas=0 1 0.5" init-lambda-state=0 nstdhdl=1000

# An ideal gas of 31 beads: 300 K at 10 bar, 360 K at 10 bar, and 360 K at 8 bar.
references=
beads 31 5.1
r=0
for state in "ref-t=300 ref-p=10" "ref-t=360 ref-p=10" "ref-t=360 ref-p=8"; do
  input gas$r $langevin tau-t=0.1 $state pcoupl=c-rescale nstpcouple=1 tau-p=0.5 compressibility=0.1
  r=$((r + 1))
done
input crushed $langevin tau-t=0.1 ref-t=360 ref-p=3000 pcoupl=c-rescale nstpcouple=1 tau-p=0.5 compressibility=0.1

# For -hrex: the springs again, each in a topology of its own.
references="-r start.gro"
r=0
for state in 1000:300 2000:400 1500:450; do
  k=${state%:*}
  beads 4 5 "[ position_restraints ]\n1 1 $k $k $k\n"
  input stiff$r $langevin tau-t=0.5 ref-t=${state#*:}
  r=$((r + 1))
done

# water_with CHARGE LENGTH: the water again, with this charge on its hydrogens and this length of their bonds.
water_with() {
  gmx editconf -f "$here/../md.tpr" -o start.gro
  cat > topol.top <<END
#include "amber99sb-ildn.ff/forcefield.itp"
[ moleculetype ]
SOL 2
[ atoms ]
1 OW 1 SOL OW 1 $(awk "BEGIN { print -2 * $1 }") 16
2 HW 1 SOL HW1 1 $1 1.008
3 HW 1 SOL HW2 1 $1 1.008
[ settles ]
1 1 $2 0.15139
[ exclusions ]
1 2 3
2 1 3
3 1 2
[ system ]
A drop of water
[ molecules ]
SOL $(grep -c OW start.gro)
END
}
references=
water="coulombtype=pme rcoulomb=0.55 rvdw=0.55 fourierspacing=0.16 nstlist=5 dt=0.002 nsteps=600 tcoupl=v-rescale tau-t=0.5
       ref-t=300 nsttcouple=10 pcoupl=c-rescale tau-p=5 ref-p=1 compressibility=4.5e-5 nstpcouple=10 nstcalcenergy=7
       nstcomm=28 nstenergy=14 nstxout-compressed=7 nstxout=14"
r=0
for charge in 0.417 0.41 0.4; do
  water_with $charge 0.09572
  input charged$r $water
  r=$((r + 1))
done
water_with 0.417 0.1
input stretched $water

# The first of those again, with the seed that a second copy of it takes.
water_with 0.417 0.09572
seed=$((14 + (1 << 32)))
input reseeded $water
seed=20

# The same with couplings of two masses.
r=0
for couplings in "tau-t=0.2 tau-p=1 compressibility=4.5e-5" "tau-t=0.5 tau-p=2 compressibility=2e-5"; do
  input piston$r coulombtype=pme rcoulomb=0.55 rvdw=0.55 fourierspacing=0.16 dt=0.001 tcoupl=nose-hoover ref-t=300 \
    nsttcouple=1 pcoupl=parrinello-rahman ref-p=1 nstpcouple=1 nstcalcenergy=1 nstenergy=1 $couplings
  r=$((r + 1))
done

# Free beads of 10 and 20 u, whose velocities change much in a step.
beads 4 5
sed -i 's/^1 B 1 BEAD B 1$/& 0 10 B 0 20/' topol.top
for r in 0 1; do
  input heavy$r $langevin tau-t=0.05 ref-t=300 free-energy=yes "fep-lambdas=0 1" init-lambda-state=$r nstdhdl=1000
done
