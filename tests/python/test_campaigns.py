"""`saltus report` on windows, switches, exchanges and biases, against exact values and GROMACS's own tools."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import DATA, DEVICE, ROOT, mdrun, run
from report import biases, command, dhdl, exchanges, files, page

pytest.importorskip("alchemlyb")
from report import convergence, equilibrium, switches

STORED = ROOT / "tests/python/data"
KT = dhdl.BOLTZMANN * 300
LAMBDA = r"\xl\f{}"
LAMBDAS = [0, 0.25, 0.5, 0.75, 1]


@pytest.fixture(autouse=True)
def without_drawing(monkeypatch):
    for module in (convergence, equilibrium, switches, exchanges):
        monkeypatch.setattr(module, "image", lambda axes: "")


def write(name, subtitle, legends, *columns):
    Path(name).parent.mkdir(exist_ok=True)
    lines = [f'@ subtitle "{subtitle}"', *(f'@ s{i} legend "{text}"' for i, text in enumerate(legends))]
    np.savetxt(name, np.column_stack(columns), header="\n".join(lines), comments="", fmt="%.6f")


def window(name, state, reach=9, frames=400, repeat=1, seed=0, pull=3, lambdas=LAMBDAS, shift=0):
    """U = x^2 / 2 + lambda (pull x + 10), in kT. The free energy is 10 lambda - (pull lambda)^2 / 2."""
    x = np.random.default_rng([seed, state]).normal(-pull * lambdas[state], size=frames).repeat(repeat)
    slope = KT * (pull * x + 10 + shift)
    others = [value for i, value in enumerate(lambdas) if abs(i - state) <= reach]
    write(
        name,
        f"T = 300 (K) {LAMBDA} state {state}: fep-lambda = {lambdas[state]:.4f}",
        [f"dH/d{LAMBDA} fep-lambda = {lambdas[state]:.4f}", *(rf"\xD\f{{}}H {LAMBDA} to {v:.4f}" for v in others)],
        np.arange(len(x)),
        slope,
        *(slope * (value - lambdas[state]) for value in others),
    )


def campaign(states=range(5), **options):
    for state in states:
        window(f"w{state}/md.xvg", state, **options)


def examine(*paths, **options):
    found = command.examine([Path(path) for path in paths or "."], **options)
    return "\n".join(found.answers + found.warnings)


def answer(text):
    return tuple(map(float, re.search(r"ΔG = (\S+) (?:± (\S+)|\(error unknown\)) kJ/mol", text).groups("nan")))


@pytest.mark.parametrize(("reach", "method"), [(9, "MBAR"), (1, "BAR"), (-1, "TI")])
def test_windows_give_the_exact_value_and_an_honest_error(reach, method):
    campaign(reach=reach, repeat=5)
    text = examine(begin=0)
    value, error = answer(text)
    assert f"by {method}, from state 0 to 4." in text
    # The trapezoid rule is exact here, and its error is known. The other estimators do about as well.
    assert error == pytest.approx(KT * 3 * np.sqrt((3 / 16 + 2 / 64) / 400), rel=0.2)
    assert value == pytest.approx(5.5 * KT, abs=3 * error)


def test_the_value_is_that_of_gmx_bar():
    value, _ = answer(examine(*STORED.glob("window?.xvg.gz"), begin=0))
    assert value == pytest.approx(float((STORED / "bar.txt").read_text()), abs=0.006)


def test_parts_and_kills_change_nothing():
    campaign(reach=-1)
    whole = examine()
    lines = Path("w2/md.xvg").read_text().splitlines(keepends=True)
    lost = [f"{time} 999\n" for time in range(200, 250)]
    Path("w2/md.xvg").write_text("".join(lines[:202] + lost) + "250 9")
    Path("w2/md.part0002.xvg").write_text("")
    Path("w2/md.part0003.xvg").write_text("".join(lines[:2] + lines[202:]) + "400 99")
    Path("w2/#md.xvg.1#").write_text("".join(lines[:2] + lost))
    assert examine() == whole
    Path("w1/md.xvg").write_text(Path("w1/md.xvg").read_text() + "400\n401 nan\n\0\0\0\n")
    assert "3 in w1/md.xvg" in examine()


def log(name, day=1, atoms=300, **settings):
    lines = [
        f"Saltus 1.0, started on Mon Feb {day:2} 12:00:00 2027",
        f"System: a, b, {atoms} atoms",
        "Input Parameters:",
    ]
    lines += [f"   {key.replace('_', '-')} = {value}" for key, value in {"nsteps": 1, **settings}.items()]
    Path(name).write_text("\n".join(lines) + "\n")


@pytest.mark.parametrize(("stem", "new", "old"), [("md", "", 2), ("dhdl", ".part0001", 3), ("md", ".part0001", 0)])
def test_the_parts_of_an_earlier_run_are_left_out(stem, new, old):
    campaign(range(2), reach=-1, lambdas=[0, 1])
    whole = answer(examine())
    Path("w1/md.xvg").rename(f"w1/{stem}{new}.xvg")
    part = f".part{old:04}" if old else ""
    window(f"w1/{stem}{part}.xvg", 1, reach=-1, lambdas=[0, 1], shift=5)
    log("w0/md.log", sc_alpha=0.5)
    log(f"w1/md{new}.log", day=10, sc_alpha=0.5)
    log(f"w1/md{part}.log", day=9, sc_alpha=0.3)
    text = examine()
    assert answer(text) == whole and f"w1/{stem}{part}.xvg" in text and "sc-alpha" not in text
    log(f"w1/md{part}.log", day=11)
    assert answer(examine())[0] == pytest.approx(whole[0] + 2.5 * KT, abs=0.02)


def test_copies_of_a_run_do_not_shrink_the_error():
    campaign(range(2), lambdas=[0, 1], pull=1)
    whole = answer(examine())
    shutil.copytree("w0", "copy0")
    window("copy1/md.xvg", 1, lambdas=[0, 1], pull=1, frames=300)
    text = examine()
    assert answer(text) == whole and "copy1/md.xvg (as w1/md.xvg)" in text and "pooled" not in text
    window("copy1/md.xvg", 1, lambdas=[0, 1], pull=1, seed=1)
    assert answer(examine())[1] < whole[1]


def test_runs_of_other_systems_get_a_warning():
    campaign(range(2), lambdas=[0, 1], pull=1, frames=30)
    log("w0/md.log", rvdw=1)
    Path("w1/md.log").write_text(
        "Input Parameters:\n   rvdw = 1\n" + "There are: 200 Atoms\nThere are: 100 VSites\n" * 2
    )
    assert "one system" not in examine()
    log("w0/md.log", atoms=303, rvdw=1.2)
    assert "atoms (303 in w0/md.xvg, 300 in w1/md.xvg); rvdw (1.2 in w0/md.xvg, 1 in w1/md.xvg)" in examine()


def test_what_is_missing_is_said():
    campaign([0, 1, 3, 4], reach=1, frames=60)
    window("w2/md.xvg", 2, reach=1, frames=2)
    Path("waiting").mkdir()
    text = examine()
    for words in ("no ΔH between states 1 and 3", "No samples of state 2", "4 frames: w2/md.xvg", "yet in waiting"):
        assert words in text
    assert "from state 0 to 1: ONLY A PART" in examine("w0", "w1")
    assert "needs two sampled states" in examine("w0")
    window("w1/md.xvg", 1, reach=1, frames=30)
    assert "sooner: w1/md.xvg at 29 ps" in examine("w0", "w1")


def test_files_without_neighbours_tell_what_is_missing_too():
    campaign(reach=0, frames=30)
    assert "no ΔH between states 1 and 3." in examine("w0", "w1", "w3", "w4")
    assert "No samples of state 0, 1" in examine("w2", "w3", "w4").replace(" and", ",")
    assert "from state 0 to 2: ONLY A PART" in examine("w0", "w1", "w2")
    assert "ONLY A PART" not in examine()
    Path("w4/md.log").write_text("Input Parameters:\n   init-lambda-state = 4\n   n-lambdas = 6\n")
    assert "from state 0 to 4: ONLY A PART" in examine()


def test_states_that_the_legends_merge_get_a_warning():
    campaign(range(3), lambdas=[0, 0, 1], pull=0, frames=30)
    assert "fourth decimal" not in examine()
    campaign(range(3), lambdas=[0, 4e-5, 1], pull=0, shift=1000, frames=30)
    assert "fourth decimal" in examine()


def test_files_of_gromacs_without_legends():
    def bare(name, subtitle, *columns):
        write(name, f"T = 300 (K) {subtitle}", [], np.arange(11), *(np.full(11, value) for value in columns))
        Path(name).write_text(f'@    title "dH/d{LAMBDA}"\n{Path(name).read_text()}')

    for value in (0, 0.5, 1):
        bare(f"ti/{value}.xvg", f"{LAMBDA} = {value:.4f}", -900, 8 * value)
    assert answer(examine("ti"))[0] == pytest.approx(4)
    bare("down/dhdl.xvg", "", 3)
    with pytest.raises(ValueError, match="needs its log"):
        examine("down")
    settings = {"dt": 1, "nsteps": 10, "init-lambda": 1, "init-lambda-state": -1, "delta-lambda": -0.1}
    Path("down/md.log").write_text("Input Parameters:\n" + "".join(f"   {k} = {v}\n" for k, v in settings.items()))
    assert "ΔG = 3" in examine("down")
    bare("down/dhdl.xvg", f"{LAMBDA} = 1.0000", 3)
    assert "ΔG = 3" in examine("down")


def test_mbar_bridges_a_gap_and_a_finer_list_joins_in():
    campaign([0, 1, 3, 4])
    value, error = answer(examine())
    assert value == pytest.approx(5.5 * KT, abs=3 * error)
    campaign([0, 1, 3, 4], reach=-1)
    window("w2/md.xvg", 1, reach=-1, lambdas=[0, 0.5, 1])
    value, error = answer(examine())
    assert value == pytest.approx(5.5 * KT, abs=3 * error)


def test_doubtful_results_get_warnings():
    campaign(range(2), lambdas=[0, 1], pull=12, frames=100)
    assert "Hardly any overlap between states 0 and 1" in examine()
    campaign(range(2), lambdas=[0, 1], pull=1, reach=-1)
    window("other-leg/md.xvg", 1, lambdas=[0, 1], pull=1, reach=-1, shift=1)
    assert "repeats of state 1 disagree" in examine()
    findings = page.Findings()
    convergence.plot(lambda share, from_end: 0.7 * from_end, convergence.Result(0, 0.1), KT, "", findings)
    assert "has not converged" in findings.warnings[0]


def test_states_that_differ_only_by_a_constant():
    campaign(range(2), lambdas=[0, 1], pull=0, frames=30)
    assert answer(examine()) == (pytest.approx(10 * KT, abs=0.006), 0)


def test_what_is_not_one_campaign_is_refused():
    campaign(range(2), reach=-1, frames=30)
    window("w0/npt.xvg", 0, reach=-1, shift=50)
    with pytest.raises(ValueError, match="-deffnm"):
        examine()
    assert examine(name="md") == examine("w0/md.xvg", "w1/md.xvg")
    text = Path("w1/md.xvg").read_text()
    for old, new, words in (("300", "310", "310 K"), ("T = 300 (K)", "", "-temp"), ("fep-", "vdw-", "components")):
        Path("w1/md.xvg").write_text(text.replace(old, new))
        with pytest.raises(ValueError, match=words):
            examine(name="md")
    Path("w1/md.xvg").write_text(text)
    Path("w1/md.part0002.xvg").write_text(text.replace("T = 300", "T = 310"))
    with pytest.raises(ValueError, match="not of one run"):
        examine(name="md")


def test_switches_obey_crooks_and_unfinished_ones_are_left_out():
    generator = np.random.default_rng(1)
    for start, mean in ((0, 7), (1, -3)):  # a free energy of 5 kT, and 2 kT dissipated
        for i, work in enumerate(generator.normal(mean, 2, 100)):
            slopes = np.full(3 if i == 7 else 11, KT * work * (1 - 2 * start))
            legend = f"dH/d{LAMBDA} {LAMBDA} {start:.4f}"
            write(f"from{start}/dhdl{i}.xvg", "T = 300 (K) ", [legend], np.arange(len(slopes)), slopes)
    text = examine()
    value, error = answer(text)
    assert value == pytest.approx(5 * KT, abs=3 * error) and 0.3 < error < 0.5
    assert "2 of 200 switches" in text and "ASSUMED" in text
    write("blind/dhdl.xvg", "T = 300 (K) ", [rf"\xD\f{{}}H {LAMBDA} to 1.0000"], np.arange(11), np.arange(11))
    with pytest.raises(ValueError, match="dhdl-derivatives = yes"):
        examine("blind")
    text = examine("from1")
    assert "one way only" in text and answer(text)[0] == pytest.approx(5 * KT, abs=4)


def test_switches_of_another_pace_get_a_warning_and_single_ones_no_error():
    def switch(name, start, steps):
        slopes = np.random.default_rng(start).normal(size=steps + 1)
        write(f"{name}/md.xvg", "T = 300 (K) ", [f"dH/d{LAMBDA} {LAMBDA} {start:.4f}"], np.arange(steps + 1), slopes)
        log(
            f"{name}/md.log",
            dt=1,
            nsteps=steps,
            init_lambda=start,
            init_lambda_state=-1,
            delta_lambda=(1 - 2 * start) / steps,
        )

    switch("up", 0, 10)
    switch("down", 1, 10)
    text = examine()
    assert "(error unknown) kJ/mol, by BAR" in text and "pace" not in text
    switch("down", 1, 20)
    assert "10 ps from 0 to 1 in the forward switches, and 20 ps in the reverse" in examine()


def test_lambda_of_a_switch_comes_from_its_log():
    mdrun(STORED / "forward.tpr", "forward", 400)
    works = []
    for name, lambdas in (("forward.xvg", [0, 0.2, 1]), (STORED / "reverse.xvg.gz", [1, 0.2, 0])):
        slopes = np.loadtxt(name, comments=["#", "@"])[:, 1]
        works.append(np.diff(np.interp(np.arange(401), [0, 200, 400], lambdas)) @ (slopes[1:] + slopes[:-1]) / 2)
    text = examine("forward.xvg", STORED / "reverse.xvg.gz")
    assert answer(text)[0] == pytest.approx((works[0] - works[1]) / 2, abs=0.006) and "ASSUMED" not in text
    mdrun(STORED / "forward.tpr", "half", 200)
    assert "to 0.5: ONLY A PART" in examine("half.xvg")
    assert "1 of 2 switches" in examine("half.xvg", STORED / "reverse.xvg.gz")


def test_the_command_gives_the_exchange_rates_and_keeps_names_as_text():
    folders = [f"<b>{i}&$_$" for i in range(3)]
    for i, folder in enumerate(folders):
        Path(folder).mkdir()
        shutil.copy(DATA / f"replicas/springs{i}.tpr", f"{folder}/md.tpr")
    run("saltus", "mdrun", "-deffnm", "md", "-device", DEVICE, "-nsteps", 500, "-replex", 10, "-multidir", *folders)
    for i, folder in enumerate(folders):
        window(f"{folder}/md.xvg", i, frames=30, lambdas=[0, 0.5, 1])
    assert "by MBAR" in run("saltus", "report", *folders)
    text = Path("report.html").read_text()
    assert "<b>" not in text and "&lt;b&gt;0&amp;$_$" in text and text.count("<img") == 4
    logged = re.search(r"average number of exchanges:\n.*\nRepl(.*)", Path(folders[0], "md.log").read_text())[1]
    rates = re.search(r"0–1: (\S+), 1–2: (\S+)\.<", text).groups()
    assert list(map(float, rates)) == pytest.approx(list(map(float, logged.split())), abs=0.011)
    with pytest.raises(ValueError, match="would replace"):
        command.main(f"{folders[0]}/md.xvg", "", "", "", *folders)


def stored(name):
    return files.outputs_of([STORED / name], True)[0]


def test_the_profiles_of_awh_are_those_of_gmx_awh():
    profiles = biases.of_awh(stored("awh.edr"), None)
    assert [len(profile.axes) for profile in profiles] == [1, 2]
    for bias, profile in enumerate(profiles, 1):
        expected = np.loadtxt(STORED / f"pmf{bias}_t80.xvg.gz", comments=["@", "&"])
        np.testing.assert_allclose(np.column_stack([profile.points, profile.values[-1]]), expected, atol=2e-4)
        assert list(profile.times) == [0, 20, 40, 60, 80]


def test_samples_under_a_pull_bias_of_awh_give_no_free_energy():
    campaign()
    Path("w4/md.log").write_text("Input Parameters:\n   potential-provider = awh\n")
    assert "w4/md.xvg is left out: AWH" in examine()


def test_samples_under_plumed_get_a_warning():
    campaign()
    Path("w4/md.log").write_text("Command line:\n  saltus mdrun -plumed plumed.dat\nInput Parameters:\n   dt = 0.002\n")
    assert "w4/md.xvg was sampled with PLUMED" in examine()


def test_an_expanded_ensemble_has_weights_and_a_free_energy():
    (profile,) = biases.of_weights(stored("expanded.log.gz"))
    assert profile.times[-1] == 160 and list(profile.values[-1]) == [0, 1.89746, 3.95398]
    value, error = answer(examine(STORED / "expanded.xvg.gz"))
    assert value == pytest.approx(6 * np.log(2) * KT, abs=3 * error) and error < 0.3


def test_hills_are_summed_by_plumed(monkeypatch):
    centres = np.linspace(-1, 1, 41)
    rows = "".join(f"{time} {centre} 0.3 0.5 -1\n" for time, centre in enumerate(centres))
    Path("HILLS").write_text(f"#! FIELDS time d sigma_d height biasf\n#! SET multivariate false\n{rows}41 0 0.3 9")
    if shutil.which("plumed"):
        (profile,) = biases.of_hills(files.outputs_in(Path())[0])
        hills = 0.5 * np.exp(-0.5 * ((profile.points - centres) / 0.3) ** 2)
        for time, values in zip(profile.times, profile.values, strict=True):
            np.testing.assert_allclose(values, -hills[:, : int(time) + 1].sum(axis=1), atol=0.04)
        assert profile.times[-1] == 40
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ValueError, match="plumed, which is not on the PATH"):
        examine()
