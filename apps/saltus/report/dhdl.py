"""The dhdl.xvg files of Saltus and of GROMACS.

alchemlyb's own reader evaluates a file's legends as Python, takes half of a number from a cut row, and knows no parts.
"""

import re
from dataclasses import dataclass

import numpy as np

from .files import HEAD_CHARACTERS, Output, latest, rows_of, text_of
from .logs import number, parameters_beside
from .series import Values

State = tuple[float, ...]  # a lambda for each component

BOLTZMANN = 0.00831446261815324  # kJ/(mol K)
LAMBDA = r"(?:\\xl\\f\{\}|\\8l\\4|lambda)"
SLOPE = re.compile(rf"dH/d{LAMBDA} (\S+) (?:= )?(\S+)")
BARE_TITLE = re.compile(rf'^@ *title "dH/d{LAMBDA}"', re.MULTILINE)  # GROMACS has no legends if there are no states
DIFFERENCE = re.compile(rf"(?:\\xD\\f\{{\}}|\\8D\\4|Delta ?)H {LAMBDA} (?:to )?(.*)")


@dataclass(frozen=True)
class Dhdl:
    """Energies are in kJ/mol, with a row for each time."""

    output: Output
    temperature: float | None
    components: tuple[str, ...]
    index: int | None  # init-lambda-state
    state: State | None  # unless lambda moves
    start: State  # if there are slopes; NaN if no legend tells
    foreign: list[State]
    time: Values
    slopes: Values  # dH/dλ of each component
    differences: Values  # ΔH to each foreign state
    visited: Values | None  # in an expanded ensemble, the index of each row's state
    damaged_rows: int

    @property
    def energies(self) -> Values:
        return np.hstack([self.slopes, self.differences])


def legends_of(text: str) -> list[str]:
    return list(dict(re.findall(r'^@ *s(\d+) legend "(.*)"', text[:HEAD_CHARACTERS], re.MULTILINE)).values())


def subtitle_of(text: str) -> str:
    return "".join(re.findall(r'^@ *subtitle "(.*)"', text[:HEAD_CHARACTERS], re.MULTILINE)[:1])


def implied_legends(text: str) -> list[str]:
    """Under the bare title, dH/dλ is the last column, and an energy may stand before it."""
    head = text[:HEAD_CHARACTERS]
    row = re.search(r"^ *-?\d.*", head, re.MULTILINE)
    if not BARE_TITLE.search(head):
        return []
    return ["Energy"] * (len(row[0].split()) - 2 if row else 0) + ["dH/dlambda lambda nan"]


def is_dhdl(output: Output) -> bool:
    if output.kind != ".xvg":
        return False
    heads = (text_of(part, HEAD_CHARACTERS) for part in output.parts)
    legends = (legend for head in heads for legend in legends_of(head) or implied_legends(head))
    return any(SLOPE.fullmatch(legend) or DIFFERENCE.fullmatch(legend) for legend in legends)


def state_of(text: str) -> State:
    return tuple(float(word) for word in text.strip("() ").split(","))


def read(output: Output) -> Dhdl:
    # A part may have been killed before its legends were written.
    texts = [text for text in map(text_of, output.parts) if legends_of(text) or implied_legends(text)]
    legends = max(map(legends_of, texts), key=len) or max(map(implied_legends, texts), key=len)
    tables = [rows_of(text, len(legends_of(text) or legends) + 1) for text in texts]
    filled = [text for text, (rows, _) in zip(texts, tables, strict=True) if len(rows)]
    subtitle = subtitle_of((filled or texts)[0])
    if any(legends_of(text) not in ([], legends) or subtitle_of(text) != subtitle for text in filled):
        raise ValueError(f"The parts of {output} differ in columns, lambdas or temperature, so are not of one run.")
    rows = np.concatenate([rows.reshape(-1, len(legends) + 1) for rows, _ in tables])
    rows = rows[latest(rows[:, 0])]

    slopes = {column: match for column, legend in enumerate(legends, 1) if (match := SLOPE.fullmatch(legend))}
    foreign = {column: match for column, legend in enumerate(legends, 1) if (match := DIFFERENCE.fullmatch(legend))}
    if any("T =" in match[1] or "(K)" in match[1] for match in foreign.values()):
        raise NotImplementedError("its states differ in temperature")
    temperature = re.search(r"T = (\S+) \(K\)", subtitle)
    own = re.search(rf"{LAMBDA}(?: state (-?\d+): (.*))? = (.*)", subtitle)
    visited = rows[:, legends.index("Thermodynamic state") + 1] if "Thermodynamic state" in legends else None
    names = own[2].strip("()").split(", ") if own and own[2] else [match[1] for match in slopes.values()]
    # Older versions of GROMACS name a fixed lambda also where it falls.
    falls = {number(log, "delta-lambda") < 0 for log in parameters_beside(output)} == {True}
    try:
        return Dhdl(
            output,
            temperature=float(temperature[1]) if temperature and float(temperature[1]) > 0 else None,
            components=tuple(name for name in names if name.endswith("-lambda")),
            index=int(own[1]) if own and own[1] and int(own[1]) >= 0 else None,
            state=state_of(own[3]) if own and visited is None and not falls else None,
            start=tuple(float(match[2]) for match in slopes.values()),
            foreign=[state_of(match[1]) for match in foreign.values()],
            time=rows[:, 0],
            slopes=rows[:, list(slopes)],
            differences=rows[:, list(foreign)],
            visited=visited,
            damaged_rows=sum(damaged for _, damaged in tables),
        )
    except ValueError as fault:
        raise ValueError(f"The legends of {output} are damaged: {fault}") from fault


def without_copies(files: list[Dhdl]) -> tuple[list[Dhdl], list[str]]:
    """Runs of one input have the same rows, as far as each got. The longest stays, and the others are named."""
    kept: dict[object, list[Dhdl]] = {}
    copies: dict[Output, Output] = {}
    for file in sorted(files, key=lambda file: -len(file.time)):
        rows = file.energies
        alike = kept.setdefault((file.state, tuple(file.foreign), rows[:2].tobytes()), [])
        original = next((other for other in alike if np.array_equal(other.energies[: len(rows)], rows)), None)
        if original and (rows != rows[:1]).any():
            copies[file.output] = original.output
        else:
            alike.append(file)
    return [file for file in files if file.output not in copies], [f"{a} (as {b})" for a, b in copies.items()]
