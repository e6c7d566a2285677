"""The free energy along a path of lambda windows."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from . import convergence, estimators
from .dhdl import Dhdl, State
from .estimators import Result
from .page import BLUE, Findings, caption, heading, image, listing, new_axes, paragraph, table, with_error
from .series import Values, estimate
from .windows import Samples, Window, check_alike, hides_states, path_of, state_text, unnamed_indices, windows_of

FEW_SAMPLES = 50
RESAMPLES = 100
LEAST_OVERLAP = 0.005  # with less, the equations of MBAR are nearly singular
MAX_ENERGIES = 1_000_000  # for one solution of MBAR, unless there are more independent ones


class Method(NamedTuple):
    """The free energy of each window less the first's; and, from independent samples, the errors of those."""

    values: Callable[[list[Window]], Values]
    errors: Callable[[list[Window]], Values]


def changed(windows: list[Window], change: Callable[[Samples], Samples]) -> list[Window]:
    return [replace(window, runs=[change(run) for run in window.runs]) for window in windows]


def independent(windows: list[Window]) -> list[Window]:
    return changed(windows, lambda run: run.thinned(run.spacing))


def energies_of(windows: list[Window]) -> list[Values]:
    return [np.column_stack([window.energies(other) for other in windows]) for window in windows]


def works(first: Window, second: Window) -> tuple[Values, Values]:
    return first.energies(second) - first.energies(first), second.energies(first) - second.energies(second)


def by_mbar(windows: list[Window]) -> Values:
    stride = np.ceil(len(windows) * sum(window.frames for window in windows) / MAX_ENERGIES)
    used = changed(windows, lambda run: run.thinned(min(stride, run.spacing)))
    return estimators.mbar(energies_of(used)).delta_f_.to_numpy()[0]


def mbar_errors(windows: list[Window]) -> Values:
    return estimators.mbar(energies_of(windows)).d_delta_f_.to_numpy()[0]


def by_bar(windows: list[Window]) -> Values:
    return np.cumsum([0, *(estimators.bar(*works(*pair)).value for pair in pairwise(windows))])


def bar_errors(windows: list[Window]) -> Values:
    """Two pairs share the window between them, so their errors do not add in squares. A bootstrap sees that."""
    generator = np.random.default_rng(0)
    trials = [
        by_bar(changed(windows, lambda run: run[generator.integers(len(run.time), size=len(run.time))]))
        for _ in range(RESAMPLES)
    ]
    return np.std(trials, axis=0, ddof=1)


def integrated(windows: list[Window]) -> estimators.TI:
    return estimators.integration([window.slopes for window in windows], np.array([one.state for one in windows]))


def linked(first: Window, second: Window) -> bool:
    return first.reaches(second) and second.reaches(first)


def methods_for(windows: list[Window]) -> dict[str, Method]:
    """Those that the files allow, the best first. Integration alone may not bridge a window that is missing."""
    methods: dict[str, Method] = {}
    if all(linked(*pair) for pair in combinations(windows, 2)) and all(
        estimators.overlap(*works(*pair)) > LEAST_OVERLAP for pair in pairwise(independent(windows))
    ):
        methods["MBAR"] = Method(by_mbar, mbar_errors)
    if all(linked(*pair) for pair in pairwise(windows)):
        methods["BAR"] = Method(by_bar, bar_errors)
    runs = [(window.state, run) for window in windows for run in window.runs]
    has_slopes = all(run.slopes.shape[1] == len(state) for state, run in runs)
    if has_slopes and (methods or all(len(run.energies) == 1 for _, run in runs)):
        methods["TI"] = Method(
            lambda used: integrated(used).delta_f_.to_numpy()[0], lambda used: integrated(used).d_delta_f_.to_numpy()[0]
        )
    return methods


def warn_of_sampling(windows: list[Window], path: dict[State, str], unnamed: list[int], warnings: list[str]) -> None:
    sampled = [window.state for window in windows]
    missing = [label for state, label in path.items() if state not in sampled]
    missing = sorted([*missing, *map(str, unnamed)], key=int) if unnamed else missing
    if missing:
        warnings.append(f"No samples of state {listing(missing, 20)}.")
    few = [window.label for window in independent(windows) if window.frames < FEW_SAMPLES]
    if few:
        warnings.append(
            f"Fewer than {FEW_SAMPLES} independent samples in state {listing(few, 20)}. The error may be larger."
        )
    ends = {run.name: 0.0 for window in windows for run in window.runs}
    for run in (run for window in windows for run in window.runs):
        ends[run.name] = max(ends[run.name], run.time[-1])
    early = [f"{name} at {end:g} ps" for name, end in ends.items() if end < 0.95 * max(ends.values())]
    if early:
        warnings.append(f"The longest run reaches {max(ends.values()):g} ps, but these end sooner: {listing(early)}.")
    pooled = [window for window in windows if len(window.runs) > 1]
    if pooled:
        warnings.append(
            "Runs of the same state are pooled as repeats of one system. Each leg of a cycle needs a report of its own."
        )
    apart = [window.label for window in pooled if disagree(window)]
    if apart:
        warnings.append(f"The repeats of state {listing(apart, 20)} disagree, by far more than their errors.")


def disagree(window: Window) -> bool:
    means = [estimate(run.slopes.sum(axis=1), 0) for run in window.runs]
    return any(abs(a.mean - b.mean) > 5 * np.hypot(a.error, b.error) for a, b in combinations(means, 2))


def window_table(windows: list[Window], kt: float, warnings: list[str]) -> str:
    rows, poor = [], []
    for window, after in zip(windows, [*windows[1:], None], strict=False):
        step = ["", ""]
        if after and linked(window, after):
            spread = works(*independent([window, after]))
            value, shared = estimators.bar(*works(window, after)).value, estimators.overlap(*spread)
            step = [with_error(kt * value, kt * estimators.bar(*spread).error), f"{shared:.2f}"]
            if shared < estimators.LOW_OVERLAP:
                poor.append(f"{window.label} and {after.label}")
        for run in window.runs:
            counts = [f"{run.time[0]:g} to {run.time[-1]:g}", str(len(run.time)), f"{len(run.time) / run.spacing:.0f}"]
            rows.append([window.label, state_text(window.state), *counts, *step, run.name])
            step = ["", ""]
    if poor:
        warnings.append(
            f"Hardly any overlap between states {'; '.join(poor)}. ΔG may be wrong by far more than its error. Add "
            "windows between them."
        )
    names = ["State", "Lambda", "Used (ps)", "Frames", "Independent", "ΔG to the next (kJ/mol)", "Overlap", "File"]
    return table(names, rows) if rows else ""


def overlap_plot(windows: list[Window], with_all: bool) -> str:
    samples = independent(windows)
    labels = [window.label if len(window.label) < 7 else str(place) for place, window in enumerate(windows)]
    every = 1 + len(windows) // 16
    if with_all:
        axes = new_axes("Overlap matrix", "State", "State", height=4.2)
        matrix = estimators.mbar(energies_of(samples)).overlap_matrix
        axes.figure.colorbar(axes.imshow(matrix, cmap="Blues", vmin=0, interpolation="none"))
        for (row, column), value in np.ndenumerate(matrix):
            if len(windows) <= 14 and value >= 0.005:
                colour = "white" if value > 0.6 * matrix.max() else "black"
                axes.text(column, row, f"{value:.2f}".lstrip("0"), ha="center", va="center", size=7, color=colour)
        axes.set_yticks(range(0, len(labels), every), labels[::every])
    else:
        axes = new_axes("Overlap of neighbours", "State")
        shared = [estimators.overlap(*works(*pair)) for pair in pairwise(samples)]
        axes.bar(np.arange(len(shared)) + 0.5, shared, color=BLUE)
        axes.axhline(estimators.LOW_OVERLAP, color="0.3", linestyle=":")
    axes.set_xticks(range(0, len(labels), every), labels[::every])
    return image(axes)


def profile_plot(windows: list[Window], values: Values, errors: Values) -> str:
    numbered = all(window.label.isdigit() for window in windows)
    places = [int(window.label) if numbered else sum(window.state) for window in windows]
    axes = new_axes("Free energy along the path (kJ/mol)", "State" if numbered else "Sum of the lambdas", height=3.3)
    axes.errorbar(places, values, np.where(errors < 100, errors, np.nan), color=BLUE, marker="o", markersize=4)
    return image(axes)


def spans(windows: list[Window], path: dict[State, str], unnamed: list[int]) -> bool:
    """Whether both ends have samples. Files that name no other state cannot tell that, except by their lambdas."""
    first, last = windows[0], windows[-1]
    if any(not int(first.label) < index < int(last.label) for index in unnamed):
        return False
    if all(len(run.energies) == 1 for window in windows for run in window.runs):
        return set(first.state + last.state) <= {0, 1}
    return (first.state, last.state) == (next(iter(path)), next(reversed(path)))


def gaps_in(windows: list[Window], unnamed: list[int]) -> list[str]:
    """The neighbours among them that no estimator may join."""
    gaps = [(a, b) for a, b in pairwise(windows) if not linked(a, b)]
    if gaps and methods_for(windows):
        gaps = [(a, b) for a, b in gaps if any(int(a.label) < index < int(b.label) for index in unnamed)]
    return [f"{a.label} and {b.label}" for a, b in gaps]


def solved_sections(windows: list[Window], is_whole: bool, kt: float, findings: Findings) -> list[str]:
    methods = methods_for(windows)
    solutions = {}
    for name, method in methods.items():
        try:
            solutions[name] = method.values(windows), method.errors(independent(windows))
        except estimators.FAILURES as fault:
            findings.warnings.append(f"{name} found no solution: {str(fault).strip()}")
    if not solutions:
        findings.answers.append("No free energy: no estimator found a solution.")
        return []
    best, (values, errors) = next(iter(solutions.items()))
    findings.answers.append(
        f"ΔG = {with_error(kt * values[-1], kt * errors[-1])} kJ/mol, by {best}, from state {windows[0].label} to "
        f"{windows[-1].label}{'' if is_whole else ': ONLY A PART of the path, since an end has no samples'}."
    )
    if best == "TI":
        findings.warnings.append(
            "The files have no ΔH to other states, so dH/dλ is integrated. The error leaves out that of the trapezoid "
            "rule, and the overlap is unknown."
        )

    def solve(share: float, from_end: bool) -> float:
        part = changed(windows, lambda run: run[convergence.share_of(len(run.time), share, from_end)])
        return methods[best].values(part)[-1]

    rows = [
        [name, *(with_error(unit * found[0][-1], unit * found[1][-1]) for unit in (kt, kt / 4.184, 1)), ""]
        for name, found in solutions.items()
    ]
    return [
        table(["Estimator", "kJ/mol", "kcal/mol", "kT", ""], rows),
        caption(
            "Each value is from all frames that are used, and its standard error from the independent ones. TI also has "
            "the error of the trapezoid rule. No error covers a state of the molecule that was never visited."
        ),
        convergence.plot(solve, Result(values[-1], errors[-1]), kt, "Share of each window's time (%)", findings),
        profile_plot(windows, kt * values, kt * errors),
        overlap_plot(windows, best == "MBAR") if best != "TI" else "",
    ]


def add(files: list[Dhdl], kt: float, begin: float | None, findings: Findings) -> None:
    check_alike(files)
    path, unnamed = path_of(files), unnamed_indices(files)
    if hiding := [str(file.output) for file in files if hides_states(file)]:
        findings.warnings.append(
            f"States whose lambdas differ only beyond the fourth decimal count as one in {listing(hiding, 3)}. ΔG lacks "
            "the steps between them."
        )
    windows = windows_of(files, path, kt, begin, findings.warnings)
    warn_of_sampling(windows, path, unnamed, findings.warnings)
    if len(windows) < 2:
        findings.answers.append(f"No free energy: that needs two sampled states, and here there are {len(windows)}.")
    elif gaps := gaps_in(windows, unnamed):
        findings.answers.append(f"No free energy: the files have no ΔH between states {'; '.join(gaps)}.")
    else:
        is_whole = spans(windows, path, unnamed)
        findings.sections += [heading("Free energy"), *solved_sections(windows, is_whole, kt, findings)]
    names = next((", ".join(file.components) for file in files if file.components), "lambda")
    start = "where it seems to have settled" if begin is None else f"{begin:g} ps"
    findings.sections += [
        heading("Windows"),
        paragraph(f"The states give {names}. Each window is used from {start}."),
        window_table(windows, kt, findings.warnings),
        caption("The steps are by BAR. An overlap is 0 for none, and 1 for equal states."),
    ]
