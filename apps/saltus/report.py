"""`saltus report`: one HTML page about an energy file. The program holds this text, and runs it with Python."""

import base64
import html
import io
import sys
from dataclasses import dataclass
from pathlib import Path

try:
    import numpy as np
    import pyedr
    from matplotlib.figure import Figure
    from numpy.typing import NDArray
except ImportError as missing:
    sys.exit(f"saltus: A report needs Python's matplotlib and pyedr ({missing}). Run: pip install matplotlib pyedr")

Values = NDArray[np.float64]

PLOTTED = ("Temperature", "Pressure", "Density", "Potential", "Kinetic En.", "Total Energy")
MAX_POINTS = 600
MIN_FRAMES = 20
MIN_SAMPLES = 10  # independent ones, for an error to mean much
BLUE, ORANGE = "#2b6cb0", "#c05621"

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1a202c; background: white; max-width: 1080px; margin: 2em auto;
       padding: 0 1em }
h1 { font-size: 1.6em; overflow-wrap: anywhere } h2 { font-size: 1.15em; margin-top: 1.8em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25em .9em; text-align: right; border-bottom: 1px solid #e2e8f0 }
th:nth-child(-n+2), td:nth-child(-n+2), th:last-child, td:last-child { text-align: left }
img { width: 530px; max-width: 100% } small { color: #4a5568 }
"""


@dataclass(frozen=True)
class Estimate:
    """Of the frames from `start` on."""

    start: int
    mean: float
    deviation: float
    samples: float

    @property
    def error(self) -> float:
        return float(self.deviation / np.sqrt(self.samples))


def inefficiency(values: Values) -> float:
    """Frames for each independent sample: the autocorrelation, summed both ways as far as it is positive."""
    centred = values - values.mean()
    size = 1 << (2 * len(values)).bit_length()
    covariance = np.fft.irfft(np.abs(np.fft.rfft(centred, size)) ** 2)[: len(values)]
    if not covariance[0] > 0:
        return 1.0
    # The lags of a centred series sum to zero, so one is negative.
    end = max(int(np.argmax(covariance <= 0)), 1)
    return float(1 + 2 * covariance[1:end].sum() / covariance[0])


def estimate(values: Values, start: int) -> Estimate:
    kept = values[start:]
    return Estimate(start, float(kept.mean()), float(kept.std()), len(kept) / inefficiency(kept))


def equilibration_end(values: Values) -> int:
    """The start that leaves the most independent samples: Chodera, J. Chem. Theory Comput. 12, 1799 (2016).

    That number is itself noisy, so the earliest start that comes near it is taken.
    """
    trials = [estimate(values, int(start)) for start in np.unique(np.linspace(0, 0.75 * len(values), 31, dtype=int))]
    most = max(trial.samples for trial in trials)
    return next(trial.start for trial in trials if trial.samples >= 0.8 * most)


def plot(title: str, time: Values, values: Values, time_label: str, start: int, line: Values | None) -> str:
    figure = Figure(figsize=(5.6, 2.7), layout="constrained")
    axes = figure.subplots()
    if len(values) > MAX_POINTS:
        edges = np.linspace(0, len(values), MAX_POINTS + 1, dtype=int)
        firsts, counts = edges[:-1], np.diff(edges)
        middles = np.add.reduceat(time, firsts) / counts
        lows, highs = np.minimum.reduceat(values, firsts), np.maximum.reduceat(values, firsts)
        axes.fill_between(middles, lows, highs, color=BLUE, alpha=0.25, linewidth=0)
        axes.plot(middles, np.add.reduceat(values, firsts) / counts, color=BLUE, linewidth=0.8)
    else:
        axes.plot(time, values, color=BLUE, linewidth=0.9, marker="." if len(values) < MIN_FRAMES else "")
    if start > 0:
        axes.axvspan(time[0], time[start], color="0.5", alpha=0.15, linewidth=0)
    if line is not None:
        axes.plot(time[[start, -1]], line, color=ORANGE, linewidth=1.3)
    axes.set_title(title, loc="left", fontsize=11, parse_math=False)
    axes.set_xlabel(time_label)
    axes.ticklabel_format(useOffset=False)
    axes.margins(x=0)
    axes.spines[["top", "right"]].set_visible(False)
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return f'<img alt="{html.escape(title)}" src="data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}">'


def table(headings: list[str], rows: list[list[str]]) -> str:
    lines = [("th", headings), *(("td", row) for row in rows)]
    cells = ("".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) for tag, row in lines)
    return "<table>\n" + "".join(f"<tr>{row}</tr>\n" for row in cells) + "</table>"


def describe(name: str, unit: str, found: Estimate) -> list[str]:
    """With the error to two digits, and the others to the same place."""
    if not found.error > 0:
        return [name, unit, f"{found.mean:.7g}", "", "", "", "constant"]
    places = max(1 - int(np.floor(np.log10(found.error))), 0)
    numbers = [f"{value:.{places}f}" for value in (found.mean, found.error, found.deviation)]
    remark = "too few samples: the error may be larger" if found.samples < MIN_SAMPLES else ""
    return [name, unit, *numbers, f"{found.samples:.0f}", remark]


def drift_section(time: Values, terms: dict[str, Values], units: dict[str, str]) -> list[str]:
    """Without a conserved energy, a run either conserves the total or is stochastic, and the file does not say which."""
    name = next((name for name in ("Conserved En.", "Total Energy") if name in terms), None)
    if name is None:
        return []
    words = "conserved energy" if name == "Conserved En." else "total energy"
    caveat = "" if name == "Conserved En." else " It should be conserved only if the run has no thermostat or friction."
    change = terms[name] - terms[name][0]
    slope, offset = np.polyfit(time - time[0], change, 1)
    unit = units[name]
    fitted = offset + slope * (time[[0, -1]] - time[0])
    return [
        "<h2>Drift</h2>",
        f"<p>The {words} drifts by <b>{slope:.3g} {html.escape(unit)} per ps</b>, for the whole system.{caveat}</p>",
        plot(f"Change of the {words} ({unit})", time, change, "Time (ps)", 0, fitted),
    ]


def dynamics_sections(time: Values, terms: dict[str, Values], units: dict[str, str]) -> list[str]:
    shown = [name for name in PLOTTED if name in terms]
    ends = {name: equilibration_end(terms[name]) for name in shown}
    slowest = max(ends, key=lambda name: ends[name])
    start = ends[slowest]
    estimates = {name: estimate(values, start) for name, values in terms.items()}
    if start == 0:
        verdict = "No equilibration is seen: the averages are of the whole run."
    else:
        verdict = (
            f"Equilibration seems to end at <b>{time[start]:g} ps</b>, going by {slowest}. The averages start there."
        )
    if start > len(time) / 2 or any(estimates[name].samples < MIN_SAMPLES for name in shown):
        verdict += " <b>The run is too short to be sure that it has settled.</b>"
    headings = ["Term", "Unit", "Mean", "Error", "Fluctuation", "Independent samples", ""]
    others = [name for name in terms if name not in shown]
    return [
        f"<p>{verdict}</p>",
        table(headings, [describe(name, units[name], estimates[name]) for name in shown]),
        "<p><small>The error is one standard error. Energies can settle long before a structure does.</small></p>",
        "<h2>Over time</h2>",
        *(
            plot(f"{name} ({units[name]})", time, terms[name], "Time (ps)", start, np.full(2, estimates[name].mean))
            for name in shown
        ),
        "<p><small>Grey: left out. Orange: the mean. A pale band is the range of frames that share a point.</small></p>",
        *drift_section(time, terms, units),
        "<h2>Other terms</h2>",
        table(headings, [describe(name, units[name], estimates[name]) for name in others]),
    ]


def plain_sections(time: Values, terms: dict[str, Values], units: dict[str, str]) -> list[str]:
    is_dynamics = "Temperature" in terms
    reason = (
        "There are too few frames for averages." if is_dynamics else "This is not dynamics, so there are no averages."
    )
    label = "Time (ps)" if is_dynamics else "Step, or time (ps)"
    rows = [[name, units[name], f"{values[0]:.7g}", f"{values[-1]:.7g}", ""] for name, values in terms.items()]
    return [
        f"<p>{reason}</p>",
        *(plot(f"{name} ({units[name]})", time, terms[name], label, 0, None) for name in PLOTTED if name in terms),
        table(["Term", "Unit", "First", "Last", ""], rows),
    ]


def page(path: str) -> str:
    try:
        rows, names, _ = pyedr.read_edr(path)
        units = pyedr.get_unit_dictionary(path)
        frames = np.array(rows, dtype=float).reshape(-1, len(names))
    except OSError:
        raise
    except Exception as fault:
        raise ValueError(f"{path} is damaged, or not an .edr file.") from fault
    finite = frames[np.isfinite(frames).all(axis=1)]
    if len(finite) == 0:
        raise ValueError(f"{path} has no frame of finite energies.")
    time, terms = finite[:, 0], dict(zip(names[1:], finite[:, 1:].T, strict=True))
    summary = f"{len(time)} frames, from {time[0]:g} to {time[-1]:g}{' ps' if 'Temperature' in terms else ''}."
    if len(finite) < len(frames):
        summary += f" <b>{len(frames) - len(finite)} more have values that are not finite, and are left out.</b>"
    has_averages = "Temperature" in terms and len(time) >= MIN_FRAMES and time[-1] > time[0]
    title = html.escape(Path(path).name)
    return "\n".join(
        [
            '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title>\n<style>{STYLE}</style>\n<h1>{title}</h1>\n<p>{summary}</p>",
            *(dynamics_sections if has_averages else plain_sections)(time, terms, units),
            "</html>\n",
        ]
    )


def main(energies: str, output: str) -> None:
    try:
        Path(output).write_text(page(energies), encoding="utf-8", errors="replace")
    except (OSError, ValueError) as fault:
        sys.exit(f"saltus: {fault}")
    sys.stdout.buffer.write(f"Wrote {output}\n".encode(errors="surrogateescape"))


if __name__ == "__main__":
    main(*sys.argv[1:])
