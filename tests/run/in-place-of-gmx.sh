#!/bin/sh
# Usage: in-place-of-gmx.sh SALTUS-GMX. Tries it beside a script that stands in for GROMACS.
set -eux
data=$(cd "$(dirname "$0")/data" && pwd)
program=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir link copy script real tools a b
for tool in cat cp grep head ln mv rm sleep tail touch; do ln -s "$(command -v $tool)" tools; done
ln -s "$program" link/gmx
cp "$program" copy/gmx
printf '#!/bin/sh\n"%s" "$@"\n' "$program" >script/gmx
cat >real/gmx <<'END'
#!/bin/sh
printf '[%s]' "$@" >called
case "$*" in
  -version) printf 'Executable:   /real/gmx\nData prefix:  /real\nGROMACS version:     2024.5\nPrecision:   double\n' ;;
  *-maxh*) trap 'kill $!; echo stopped >unsupported.log; exit 9' TERM; sleep 60 & touch waiting; wait ;;
  *-multidir*) echo started >a/md.log ;;
  *mdrun*) printf 'started\nFinished mdrun on rank 0\n\n' >unsupported.log ;;
  *) cat >typed && exit 7 ;;
esac
END
chmod +x script/gmx real/gmx
cp "$data/md.tpr" "$data/unsupported.tpr" .
unset SALTUS_GMX SALTUS_FALLBACK
export OMP_NUM_THREADS=1
ends() {
  wanted=$1 status=0
  shift
  "$@" >said 2>&1 || status=$?
  [ $status -eq "$wanted" ]
}

# Saltus under three guises, and no GROMACS.
PATH=$work/link:$work/copy:$work/script:$work/tools
ends 1 gmx grompp
grep -q 'the PATH has no gmx but Saltus' said
gmx -version | grep -q 'no gmx was found'
for guise in link copy script; do
  (export SALTUS_GMX="$work/$guise/gmx" && ends 1 gmx grompp)
  grep -q 'is Saltus itself' said
done
ends 1 gmx mdrun -deffnm unsupported -fallback
grep -q 'integrator = nm' said
(export SALTUS_GMX="$work/real/gmx" && ends 7 gmx dump </dev/null)

# Other commands get their words and input, and give their status.
PATH=$PATH:$work/real
echo 13 | ends 7 gmx -quiet genion -s 'a b' -h
[ "$(cat called typed)" = '[-quiet][genion][-s][a b][-h]13' ]
for words in -version --version '-quiet mdrun -version'; do
  # shellcheck disable=SC2086
  ends 0 gmx $words
  head -n 1 said | grep -q '^Saltus '
  [ "$(grep -Ec '^(GROMACS version: +2024.5|Data prefix: +/real|Other commands: +/real/gmx|Precision: +mixed)$' said)" = 4 ]
done

# mdrun is Saltus's, with gmx's own flags on either side.
rm called
touch md.log
ends 0 gmx -nobackup -quiet -nice 0 mdrun -quiet -deffnm md -nsteps 2 -nb cpu -gcom 10 -debug -nofpexcept -pforce 1e4 \
  -fallback -c end.g96
[ ! -e called ]
[ ! -e '#md.log.1#' ]
grep -A 1 -x 'Command line:' md.log | grep -q '^  gmx -nobackup -quiet -nice 0 mdrun -quiet -deffnm md '
grep -q 'without effect in Saltus: -gcom -debug -fpexcept -nice -quiet$' md.log
ends 0 gmx mdrun -s md.tpr -deffnm again -rerun end.g96 -nb cpu

# GROMACS gets a run only when asked, and only one that is refused.
ends 1 gmx mdrun -deffnm unsupported
ends 1 gmx mdrun -deffnm absent -fallback
(export SALTUS_FALLBACK=1 && ends 1 gmx mdrun -deffnm unsupported -nofallback)
[ ! -e called ]
ends 0 gmx -quiet mdrun -device cpu -deffnm unsupported -profile -fallback -v
[ "$(cat called)" = '[-quiet][mdrun][-deffnm][unsupported][-v][-nb][cpu]' ]
grep -q 'GROMACS runs this' said
[ "$(grep -Ec 'GROMACS runs this|integrator = nm' unsupported.log)" = 2 ]
tail -n 2 unsupported.log | grep -q '^Finished mdrun'
export SALTUS_FALLBACK=yes
cp md.log before.log
for refused in '-membed' '-x md.tng'; do
  rm called
  # shellcheck disable=SC2086
  ends 0 gmx mdrun $refused -deffnm md
  [ -e called ]
  [ "$(cat md.log)" = "$(cat before.log)" ]
done
cp md.tpr a/topol.tpr
cp unsupported.tpr b/topol.tpr
ends 0 gmx mdrun -multidir a b
grep -q 'GROMACS runs this' a/md.log

# A scheduler's signal reaches it.
PATH=$work/link:$work/tools:$work/real
gmx mdrun -deffnm unsupported -maxh 1 &
child=$!
until [ -e waiting ]; do kill -0 $child && sleep 0.05; done
kill -TERM $child
ends 9 wait $child
[ "$(grep -Ec 'stopped|GROMACS runs this' unsupported.log)" = 2 ]
