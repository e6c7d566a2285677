#!/bin/sh
# Remakes the inputs in this folder with GROMACS 2026 (set GMX to choose one): four beads that feel only their bonded
# terms. Each .edr is what GROMACS made of the input of that name.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
gmx() { command "${GMX:-gmx}" -quiet -nobackup "$@"; }

cat > topol.top <<END
[ defaults ]
1 2
[ atomtypes ]
C 12 0 A 0 0
[ moleculetype ]
M 3
[ atoms ]
1 C 1 M C 1 0
2 C 1 M C 2 0
3 C 1 M C 3 0
4 C 1 M C 4 0
[ bonds ]
1 2 1 0.3 8000
2 3 1 0.3 8000
3 4 1 0.3 8000
[ angles ]
1 2 3 1 90 300
2 3 4 1 90 300
[ dihedrals ]
1 2 3 4 1 60 7 1 60 1 1
[ system ]
Beads
[ molecules ]
M 1
END
cat > conf.gro <<END
Beads
4
    1M        C    1   1.000   1.300   1.000
    1M        C    2   1.000   1.000   1.000
    1M        C    3   1.300   1.000   1.000
    1M        C    4   1.300   0.720   1.100
3 3 3
END
printf '[ System ]\n1 2 3 4\n[ A ]\n1\n[ B ]\n2\n[ C ]\n3\n[ D ]\n4\n' > index.ndx
awk 'BEGIN { for (i = 0; i < 40; i++) { x = 0.24 + i / 300; print x, 2000 * (x - 0.3) ^ 2, (x > 0.352 ? 0 : 1 + 10 * x) } }' \
  > start1.xvg
touch start.xvg

# input NAME [OPTION=VALUE...], with commas for spaces in a value. The last of an option counts.
input() {
  name=$1
  shift
  printf '%s\n' dt=0.002 tc-grps=System tau-t=0.5 ref-t=300 gen-vel=yes gen-temp=300 gen-seed=1 ld-seed=1 comm-mode=None \
    verlet-buffer-tolerance=-1 nstlist=100 rlist=1 rvdw=1 rcoulomb=1 nstlog=0 pull=yes pull-ngroups=4 pull-ncoords=2 \
    pull-group1-name=A pull-group2-name=B pull-group3-name=C pull-group4-name=D pull-nstxout=0 pull-nstfout=0 \
    pull-coord1-geometry=dihedral pull-coord1-groups=1,2,2,3,3,4 pull-coord1-type=external-potential \
    pull-coord1-potential-provider=awh pull-coord2-groups=3,4 pull-coord2-type=external-potential \
    pull-coord2-potential-provider=awh awh=yes awh-seed=1 awh-nstsample=5 awh-nsamples-update=6 awh-nbias=2 awh1-ndim=1 \
    awh1-dim1-coord-index=1 awh1-dim1-start=-180 awh1-dim1-end=180 awh1-dim1-force-constant=50 awh1-dim1-diffusion=5 \
    awh2-ndim=1 awh2-dim1-coord-index=2 awh2-dim1-start=0.25 awh2-dim1-end=0.36 awh2-dim1-force-constant=50000 \
    awh2-dim1-diffusion=0.02 "$@" |
    awk -F= '{ value[$1] = $2 } END { for (option in value) print option "=" value[option] }' | tr , ' ' > "$name.mdp"
  gmx grompp -f "$name.mdp" -n index.ndx -o "$name.tpr" -maxwarn 9
}

short="ensemble-temperature-setting=constant ensemble-temperature=300 nsteps=300 nstcalcenergy=10 nstenergy=30
  awh-nstout=150 awh-nstsample=2 awh-nsamples-update=5 nstxout=70 nstxout-compressed=70"
angle="pull-coord3-geometry=angle pull-coord3-groups=2,1,2,3"
input cutoff $short $angle pull-ncoords=3 pull-coord3-type=external-potential pull-coord3-potential-provider=awh \
  awh1-ndim=2 awh1-dim1-start=100 awh1-dim1-end=-20 awh1-dim2-coord-index=3 awh1-dim2-start=60 awh1-dim2-end=120 \
  awh1-dim2-force-constant=300 awh1-dim2-diffusion=1 awh1-target=cutoff awh1-target-cutoff=3 awh2-target=boltzmann \
  awh2-target-beta-scaling=0.4 awh2-equilibrate-histogram=no
input local $short $angle pull-ncoords=5 pull-coord2-type=umbrella pull-coord3-k=5 pull-coord3-init=80 \
  pull-coord4-geometry=transformation "pull-coord4-expression=x2^2*cos(x3-1.5)^2+0.001*sin(x3)" pull-coord4-k=100 \
  pull-coord5-geometry=transformation "pull-coord5-expression=x2>0?x2*sqrt(sin(x3)):-x2^2" \
  pull-coord5-type=external-potential pull-coord5-potential-provider=awh awh2-dim1-coord-index=5 awh2-user-data=yes \
  awh1-target=local-boltzmann awh1-growth=linear awh1-target-beta-scaling=0.3

long="integrator=sd dt=0.004 nsteps=60000 nstcalcenergy=100 nstenergy=60000 awh-nstout=60000"
input convolved $long awh2-target-metric-scaling=yes
input umbrella $long awh-potential=umbrella awh2-dim1-force-constant=20000
input lambda $long nstcalcenergy=5 nstdhdl=50 free-energy=yes fep-lambdas=0,0.3,0.7,1 init-lambda-state=1 \
  calc-lambda-neighbors=-1 awh-potential=umbrella awh-nbias=1 pull-ncoords=1 awh1-ndim=2 \
  awh1-dim2-coord-provider=fep-lambda awh1-dim2-start=0 awh1-dim2-end=3 awh1-dim2-diffusion=0.5
input informed $(tr ' ' , < lambda.mdp) awh1-user-data=yes
for seed in 1 2; do
  input walker$seed $long nsteps=30000 nstenergy=30000 awh-nstout=30000 gen-seed=$seed ld-seed=$seed \
    awh-share-multisim=yes awh1-share-group=1 awh1-dim1-cover-diameter=90
done
input crossed $long nsteps=30000 awh-nstout=30000 nstenergy=30000 awh-share-multisim=yes awh2-share-group=1
input noiseless $short awh-share-multisim=yes awh1-share-group=1

for name in cutoff local convolved; do
  gmx mdrun -nt 1 -deffnm $name -awh start.xvg
  cp $name.edr "$here"
done
cp ./*.tpr start1.xvg "$here"
