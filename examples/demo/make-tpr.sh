#!/bin/sh
# Remakes peptide.pdb and peptide.tpr with GROMACS (set GMX to choose one) and its AMBER ff99SB-ILDN and TIP3P files.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
gmx() { command "${GMX:-gmx}" -quiet -nobackup "$@"; }

python3 "$here/build-peptide.py" > "$here/peptide.pdb"
gmx pdb2gmx -f "$here/peptide.pdb" -ff amber99sb-ildn -water tip3p -o dry.gro
gmx editconf -f dry.gro -bt dodecahedron -box 3.2 -o boxed.gro
gmx solvate -cp boxed.gro -p topol.top -o wet.gro
sed -i '/^\[ system \]/,/^\[ molecules \]/s/^Protein.*/Ace-Ala6-NMe in water/' topol.top

printf '%s\n' integrator=steep nsteps=500 emtol=1000 coulombtype=PME > relax.mdp
gmx grompp -f relax.mdp -c wet.gro -o relax.tpr
gmx mdrun -nt 1 -deffnm relax

sed 's/^continuation.*/gen-vel = yes\ngen-seed = 1/; s/^tau-t.*/tau-t = 0.1/; s/^tau-p.*/tau-p = 1/' "$here/peptide.mdp" > warm.mdp
gmx grompp -f warm.mdp -c relax.gro -o warm.tpr
gmx mdrun -nt 1 -deffnm warm -nsteps 5000

gmx grompp -f "$here/peptide.mdp" -c warm.gro -t warm.cpt -o "$here/peptide.tpr"
