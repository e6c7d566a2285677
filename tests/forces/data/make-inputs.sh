#!/bin/sh
# Remakes the inputs in this folder with GROMACS (set GMX to choose one). The other files are what it wrote for them.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
gmx() { command "${GMX:-gmx}" -quiet -nobackup "$@"; }

cp "$here/mutant.top" topol.top
cat > mutant.gro <<END
Methanol
6
    1LIG     C1    1   0.700   0.700   0.700
    1LIG     H1    2   0.664   0.803   0.700
    1LIG     H2    3   0.664   0.649   0.789
    1LIG     H3    4   0.664   0.649   0.611
    1LIG      O    5   0.841   0.700   0.700
    1LIG     HO    6   0.871   0.610   0.700
1.5 1.5 1.5
END
gmx solvate -cp mutant.gro -cs -o start.gro -p topol.top
gmx select -s start.gro -on index.ndx -select '"System" all; "Ligand" resnr 1; "Methyl" atomnr 1 to 4;
  "Hydroxyl" atomnr 5 6; "Near" same residue as atomnr 7 to 400 and within 0.38 of atomnr 5'
sed -i 's/_f0_t0.000//' index.ndx

# input NAME STRUCTURE [OPTION=VALUE...], with commas for spaces in a value. The last of an option counts.
input() {
  name=$1 structure=$2
  shift 2
  printf '%s\n' coulombtype=pme rcoulomb=0.65 rvdw=0.65 rlist=0.74 verlet-buffer-tolerance=-1 nstlist=5 \
    vdw-modifier=force-switch rvdw-switch=0.5 lincs-order=8 lincs-iter=4 refcoord-scaling=com "$@" |
    tr , ' ' | tac | awk -F= '!seen[$1]++' > "$name.mdp"
  gmx grompp -f "$name.mdp" -c "$structure" -r start.gro -n -o "$name.tpr" -maxwarn 9
}

input steep start.gro integrator=steep nsteps=200
gmx mdrun -nt 1 -deffnm steep
md="dt=0.001 nsteps=20 nstcalcenergy=5 nstenergy=10 nstxout=10 nstxout-compressed=10 gen-vel=yes gen-seed=1 tcoupl=berendsen
    tc-grps=System ref-t=300 tau-t=1 nsttcouple=10 pcoupl=berendsen ref-p=1 compressibility=4e-5 tau-p=5 nstpcouple=10"
input perturbed steep.gro $md dispcorr=enerpres free-energy=yes init-lambda-state=1 nstdhdl=5 coul-lambdas=0,0.3,1 \
  vdw-lambdas=0,0.4,1 bonded-lambdas=0,0.5,1 mass-lambdas=0,0.6,1 restraint-lambdas=0,0.7,1 sc-alpha=0.5 sc-coul=yes \
  dhdl-print-energy=total
input pulled steep.gro $md energygrps=Ligand electric-field-z=0.5,200,0.01,0.02 pull=yes pull-ngroups=3 pull-ncoords=2 \
  pull-nstxout=4 pull-nstfout=3 pull-print-ref-value=yes pull-print-components=yes pull-pbc-ref-prev-step-com=yes \
  pull-group1-name=Ligand pull-group2-name=Near pull-group3-name=Hydroxyl pull-group1-pbcatom=1 \
  pull-group2-pbcatom=5 pull-group3-pbcatom=5 pull-coord1-type=constraint pull-coord1-groups=1,2 pull-coord1-start=yes \
  pull-coord1-init=0.002 pull-coord1-rate=0.1 pull-coord2-geometry=angle pull-coord2-groups=1,2,1,3 pull-coord2-init=90 \
  pull-coord2-k=50
input averaged steep.gro $(tr ' ' , < pulled.mdp) pull-coord1-type=umbrella pull-coord1-k=500 pull-nstxout=8 \
  pull-xout-average=yes pull-fout-average=yes
sampled="$md free-energy=yes init-lambda-state=1 nstdhdl=5 coul-lambdas=0,0.3,1 vdw-lambdas=0,0.4,1 sc-alpha=0.5 sc-coul=yes
    dhdl-print-energy=total separate-dhdl-file=no nstenergy=20"
input samples steep.gro $sampled
input histograms steep.gro $sampled dh-hist-size=4 dh-hist-spacing=2
input one-lambda steep.gro $sampled init-lambda-state=-1 init-lambda=0.3 coul-lambdas= vdw-lambdas= fep-lambdas=0,1
gmx mdrun -nt 1 -s samples -deffnm samples-begun -nsteps 12
"$here/../../support/blank-checkpoint.sh" samples-begun.cpt
cp samples-begun.cpt "$here"
slow="dt=0.001 nsteps=20 nstcalcenergy=10 nstenergy=10 gen-vel=yes gen-seed=1 mts=yes mts-level2-factor=5"
input slow-states steep.gro $slow free-energy=yes init-lambda-state=1 nstdhdl=10 coul-lambdas=0,0.3,1
input slow-meshes steep.gro $slow vdwtype=pme vdw-modifier=potential-shift epsilon-surface=1
input verlet steep.gro $(tr ' ' , < perturbed.mdp) integrator=md-vv tcoupl=no pcoupl=no
(export GMX_DISABLE_MODULAR_SIMULATOR=1; gmx mdrun -nt 1 -deffnm verlet)
cp verlet.tpr "$here"
grep -v '^#' verlet.xvg > "$here/verlet.xvg"
walk="$md tinit=1 nstcomm=5 integrator=md-vv tcoupl=v-rescale ld-seed=1 pcoupl=no nstdhdl=5 nstexpanded=5 nstlog=50 lmc-seed=1 init-lambda-state=1"
input expanded steep.gro $walk free-energy=expanded coul-lambdas=0,0.01,0.02 vdw-lambdas=0,0,0.01 lmc-move=gibbs \
  lmc-stats=wang-landau init-wl-delta=2 wl-ratio=0.5 wl-scale=0.5 lmc-weights-equil=wl-delta weight-equil-wl-delta=1.1 \
  init-lambda-weights=0,0.5,0.25 init-wl-histogram-counts=1,0,2 init-lambda-counts=3,0,1
input tempering steep.gro $walk simulated-tempering=yes sim-temp-high=302 temperature-lambdas=0,0.5,1 \
  lmc-move=metropolized-gibbs lmc-stats=minvar mininum-var-min=2 init-lambda-weights=0,-5,-10
for name in expanded tempering; do
  gmx mdrun -nt 1 -deffnm $name -nsteps 0
  cp $name.tpr "$here"
  grep -v -e '^#' -e 'state 1:  = ' $name.xvg > "$here/$name.xvg"
done
soft="dt=0.001 nsteps=10 nstcalcenergy=5 nstenergy=5 gen-vel=yes gen-seed=1 dispcorr=enerpres free-energy=yes
    init-lambda-state=1 nstdhdl=10 coul-lambdas=0,0.3,1 vdw-lambdas=0,0.4,1 sc-alpha=0.5 sc-coul=yes"
input pme-switch steep.gro $soft coulombtype=pme-switch rcoulomb-switch=0.5
# GROMACS 2026.3 blows up with free energy and either LJ-PME or energygrps. And dVvdw/dl has the difference of two
# meshes of 1200 kJ/mol, which mixed precision gets wrong by 0.003, so the references come from double precision.
(
  GMX=${GMX_2022:?name a gmx of 2022 that has a gmx_d beside it, as on Debian 12}
  meshed="$soft vdwtype=pme vdw-modifier=potential-shift energygrps=Methyl,Hydroxyl,Near"
  input geometric steep.gro $meshed
  input lorentz steep.gro $meshed lj-pme-comb-rule=lorentz-berthelot sc-function=gapsys sc-alpha=0
  for name in geometric lorentz; do
    "${GMX}_d" -quiet mdrun -nt 1 -deffnm $name -e double.edr -nobackup
    gmx eneconv -f double.edr -o $name.edr
    sed -i 's/T = 0 (K) //' $name.xvg # which later versions leave out
    cp $name.tpr $name.edr "$here"
  done
)
for name in slow-states slow-meshes samples histograms one-lambda pme-switch; do
  gmx mdrun -nt 1 -deffnm $name
  cp $name.tpr $name.edr "$here"
done
gmx mdrun -nt 1 -deffnm perturbed
gmx mdrun -nt 1 -deffnm pulled -field pulled_field.xvg
gmx mdrun -nt 1 -deffnm averaged
gmx mdrun -nt 1 -s pulled -deffnm begun -nsteps 12
"$here/../../support/blank-checkpoint.sh" begun.cpt

cp perturbed.tpr pulled.tpr averaged.tpr begun.cpt "$here"
for name in perturbed slow-states pme-switch geometric lorentz pulled_pullx pulled_pullf pulled_field averaged_pullx averaged_pullf; do
  grep -v '^#' "$name.xvg" > "$here/$name.xvg"
done
