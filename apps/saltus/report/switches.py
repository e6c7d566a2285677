"""The free energy from the work of switches, in which delta-lambda moves lambda."""

from dataclasses import dataclass

import numpy as np
from scipy.integrate import trapezoid

from . import convergence, estimators
from .dhdl import Dhdl
from .estimators import Result
from .logs import Parameters, number, parameters_beside
from .page import BLUE, ORANGE, Findings, caption, heading, image, listing, new_axes, table, with_error
from .series import Values

SLACK = 2e-3  # of the path: delta-lambda is often rounded
PACE_SLACK = 0.05
FEW_SWITCHES = 20
COMPONENTS = ("fep", "mass", "coul", "vdw", "bonded", "restraint")


@dataclass(frozen=True)
class Switch:
    """A place is a share of the way through the lists of lambdas, or lambda itself if there are none."""

    file: Dhdl
    start: float
    goal: float
    places: Values  # of the rows
    lists: list[Values]  # for each column of dH/dλ, its lambda at evenly spaced places

    @property
    def duration(self) -> float:
        """Of the whole path at this switch's pace, in ps. It needs two rows."""
        moving = max(int((self.places != self.places[-1]).sum()) - 1, 1)
        return float((self.file.time[moving] - self.file.time[0]) / abs(self.places[moving] - self.places[0]))

    def covers(self, end: float) -> bool:
        """Whether no row is missing up to there."""
        if len(self.places) < 2:
            return False
        distances, length = np.abs(self.places - self.start), abs(end - self.start)
        steps = np.diff(distances)
        slack, step = SLACK * length, np.median(steps[steps > 0]) if steps.max() > 0 else 0
        is_whole = distances[0] <= slack and steps.max() <= max(1.5 * step, slack)
        return bool(is_whole and length - distances[-1] <= max(slack, 0.999 * step))

    def work(self, end: float) -> float:
        places = np.append(np.clip(self.places, min(self.start, end), max(self.start, end)), end)
        slopes = np.vstack([self.file.slopes, self.file.slopes[-1]]).T
        lambdas = (np.interp(places, np.linspace(0, 1, len(values)), values) for values in self.lists)
        return float(sum(trapezoid(y, x) for y, x in zip(slopes, lambdas, strict=True)))


def from_log(file: Dhdl, parameters: Parameters) -> Switch | None:
    """None if the log is that of another run."""
    rate, count = number(parameters, "delta-lambda"), int(number(parameters, "n-lambdas"))
    origin, state = number(parameters, "init-lambda"), number(parameters, "init-lambda-state")
    lists, first = [np.array([0.0, 1.0])], [origin]
    if count > 1:
        names = [f"all-{name}-lambdas" for name in COMPONENTS if parameters.get(f"{name}-lambdas") == ["TRUE"]]
        lists = [np.array(parameters[name], dtype=float) for name in names]
        first = [values[int(state)] if origin < 0 else origin for values in lists]
        origin = state / (count - 1) if state >= 0 else origin
    if rate == 0 or len(first) != len(file.start) or (np.abs(np.subtract(first, file.start)) > 1e-4).any():
        return None
    begin, length = number(parameters, "init-step"), number(parameters, "nsteps")
    steps = np.round((file.time - number(parameters, "tinit")) / number(parameters, "dt"))
    last = max(begin + length if length >= 0 else np.inf, steps.max(initial=0))
    start, goal = np.clip(origin + rate * np.array([begin, last]), 0, 1)
    return Switch(file, start, goal, np.clip(origin + rate * steps, 0, 1), lists)


def switches_of(files: list[Dhdl], warnings: list[str]) -> list[Switch]:
    switches, unlogged = [], []
    for file in files:
        if not file.start:
            raise ValueError(f"{file.output} is of a switch, whose work needs dH/dλ. Run with dhdl-derivatives = yes.")
        found = [switch for parameters in parameters_beside(file.output) if (switch := from_log(file, parameters))]
        if found and all(np.array_equal(switch.places, found[0].places) for switch in found):
            switches.append(found[0])
        elif file.start in ((0,), (1,)):
            unlogged.append(file)
        else:
            raise ValueError(f"{file.output} is of a switch, and needs its log beside it, to tell how lambda moves.")
    duration = max((np.ptp(file.time) for file in files if len(file.time) > 1), default=1)
    for file in unlogged:
        start = file.start[0]
        places = start + (1 - 2 * start) * (file.time - file.time[:1]) / duration
        switches.append(Switch(file, start, 1 - start, places, [np.array([0.0, 1.0])]))
    if unlogged:
        warnings.append(
            f"No log tells how lambda moves in {listing([str(file.output) for file in unlogged], 3)}. It is ASSUMED to "
            f"go from one end to the other in {duration:g} ps, the time of the longest switch."
        )
    return switches


def warn_of_paces(up: list[float], down: list[float], warnings: list[str]) -> None:
    """Crooks's theorem relates a protocol to its own reverse, or a mixture of them to the same mixture."""
    if up and down and abs(np.mean(np.log(up)) - np.mean(np.log(down))) > PACE_SLACK:
        forward, reverse = (
            listing([f"{time:g}" for time in sorted({float(f"{t:.3g}") for t in ts})]) for ts in (up, down)
        )
        warnings.append(
            f"Lambda takes {forward} ps from 0 to 1 in the forward switches, and {reverse} ps in the reverse ones. BAR "
            "needs the same pace both ways, so ΔG is biased."
        )


def works_of(switches: list[Switch], warnings: list[str]) -> tuple[Values, Values, float, float]:
    """The works up and down, in kJ/mol, and the places between which they go."""
    up, down = ([switch for switch in switches if (switch.goal > switch.start) == rises] for rises in (True, False))
    low = min([switch.start for switch in up] or [switch.goal for switch in down])
    high = max([switch.start for switch in down] or [switch.goal for switch in up])
    low, high = (round(end) if abs(end - round(end)) < SLACK else end for end in (low, high))
    works, cut, durations = [], [], []
    for group, start, end in ((up, low, high), (down, high, low)):
        for switch in group:
            if abs(switch.start - start) > SLACK or not all(map(np.array_equal, switch.lists, switches[0].lists)):
                raise ValueError(f"{switch.file.output} takes another path of lambda than the other switches.")
        found = np.array([switch.work(end) if switch.covers(end) else np.nan for switch in group])
        cut += [str(switch.file.output) for switch, work in zip(group, found, strict=True) if not np.isfinite(work)]
        works.append(found[np.isfinite(found)])
        durations.append([switch.duration for switch, work in zip(group, found, strict=True) if np.isfinite(work)])
    warn_of_paces(durations[0], durations[1], warnings)
    if cut:
        warnings.append(
            f"{len(cut)} of {len(switches)} switches are unfinished or lack rows, and are left out: {listing(cut)}. If "
            "they failed because their work was high, the result is biased."
        )
    return works[0], works[1], low, high


def solve(forward: Values, reverse: Values) -> Result:
    if len(forward) and len(reverse):
        value, error = estimators.bar(forward, reverse)
        return Result(value, error if min(len(forward), len(reverse)) > 1 else np.nan)
    value, error = estimators.jarzynski(forward if len(forward) else reverse)
    return Result(value if len(forward) else -value, error)


def work_plot(forward: Values, reverse: Values, free_energy: float) -> str:
    axes = new_axes("Distributions of the work", "kJ/mol", "Switches", height=3.3)
    both = np.append(forward, -reverse)
    edges = np.histogram_bin_edges(both, int(np.clip(2 * np.sqrt(len(both)), 5, 60))).tolist()
    for works, colour, name in ((forward, BLUE, "forward"), (-reverse, ORANGE, "reverse, negated")):
        if len(works):
            axes.hist(works, edges, color=colour, alpha=0.6, label=name)
    axes.axvline(free_energy, color="black", label="ΔG")
    axes.legend()
    return image(axes)


def add(files: list[Dhdl], kt: float, findings: Findings) -> None:
    forward, reverse, low, high = works_of(switches_of(files, findings.warnings), findings.warnings)
    forward, reverse = forward / kt, reverse / kt
    if not len(forward) and not len(reverse):
        findings.answers.append("No free energy: no switch has finished.")
        return
    has_both, final = len(forward) and len(reverse), solve(forward, reverse)
    findings.answers.append(
        f"ΔG = {with_error(kt * final.value, kt * final.error)} kJ/mol, by {'BAR' if has_both else 'Jarzynski'}, from "
        f"lambda {low:g} to {high:g}{'' if (low, high) == (0, 1) else ': ONLY A PART of the path'}."
    )
    shared = estimators.overlap(forward, reverse) if has_both else np.nan
    if not has_both:
        findings.warnings.append("The switches go one way only. Jarzynski's estimate is then biased beyond its error.")
    elif shared < estimators.LOW_OVERLAP:
        findings.warnings.append(
            "The forward and reverse works hardly overlap, so ΔG may be wrong by far more than its error. Switch more "
            "slowly."
        )
    if min(len(works) for works in (forward, reverse) if len(works)) < FEW_SWITCHES:
        findings.warnings.append(f"Fewer than {FEW_SWITCHES} switches in a direction. The error may be larger.")

    def solve_share(share: float, from_end: bool) -> float:
        return solve(*(works[convergence.share_of(len(works), share, from_end)] for works in (forward, reverse))).value

    rows = []
    for name, works, sign in (("Forward", forward, 1), ("Reverse", reverse, -1)):
        if len(works):
            value, error = estimators.jarzynski(works)
            moments = [
                f"{kt * moment:.2f}" for moment in (works.mean(), works.std(), works.mean() - sign * final.value)
            ]
            rows.append([name, str(len(works)), *moments, with_error(sign * kt * value, kt * error), ""])
    findings.sections += [
        heading("Switches"),
        table(["Direction", "Switches", "Mean work", "Spread", "Dissipated", "ΔG by Jarzynski", ""], rows),
        caption(
            "In kJ/mol. The errors hold if the switches start from independent frames at equilibrium."
            + (f" The overlap is {shared:.2f}, where 0 is none and 1 is complete." if has_both else "")
        ),
        work_plot(kt * forward, kt * reverse, kt * final.value),
        convergence.plot(solve_share, final, kt, "Share of the switches, in the order of their names (%)", findings),
    ]
