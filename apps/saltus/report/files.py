"""Finding the files of runs, and reading their text."""

import bz2
import gzip
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from .series import Values

HEAD_CHARACTERS = 1 << 17
NAME = re.compile(r"(.*?)(?:\.part(\d{4,}))?(\.xvg|\.log|\.edr)?(?:\.gz|\.bz2)?", re.DOTALL)
START = re.compile(
    r"^(?:Saltus \S+, started on|Started mdrun on rank 0|# This file was created) \w+ (\w+ +\d+ [\d:]+ \d+)$",
    re.MULTILINE,
)

Parts = dict[int, Path]  # by their numbers; the file without one has 0


@dataclass(frozen=True)
class Output:
    """One file of a run, or the parts that restarts with -noappend left, in their order."""

    stem: Path
    kind: str  # .xvg, .log, .edr, or empty
    parts: tuple[Path, ...]
    is_named: bool  # by the user, not found in a folder
    stale: tuple[Path, ...] = ()  # parts that are left from an earlier run with this name

    def __str__(self) -> str:
        return f"{self.stem}{self.kind}"


def natural_order(path: Path) -> list[int | str]:
    return [int(piece) if odd % 2 else piece for odd, piece in enumerate(re.split("([0-9]+)", str(path)))]


def grouped(paths: list[Path]) -> dict[tuple[Path, str], Parts]:
    """By their stems and kinds."""
    found: dict[tuple[Path, str], Parts] = {}
    for path in sorted(paths, key=natural_order):
        match = NAME.fullmatch(path.name)
        assert match
        found.setdefault((path.parent / match[1], match[3] or ""), {}).setdefault(int(match[2] or 0), path)
    return found


def files_in(folder: Path) -> list[Path]:
    """Without the backups of GROMACS and of PLUMED."""
    return [path for path in folder.iterdir() if path.is_file() and not path.name.startswith(("#", ".", "bck."))]


def start_of(path: Path) -> datetime | None:
    """From its text, since a copy of a file has another date."""
    match = START.search(text_of(path, HEAD_CHARACTERS))
    try:
        return datetime.strptime(match[1] + " +0000", "%b %d %H:%M:%S %Y %z") if match else None
    except ValueError:
        return None


def stale_numbers(stem: Path, kind: str, parts: Parts, logs: dict[Path, Parts]) -> set[int]:
    """A run that starts again replaces only the parts that it reaches. The others are older than the part before them."""
    fitting = [log for log in logs.values() if log.keys() >= parts.keys()]
    log = logs.get(stem, fitting[0] if len(fitting) == 1 else {})
    stale, newest = set(), None
    for number in sorted(parts):
        start = start_of(log[number]) if number in log else start_of(parts[number]) if kind == ".xvg" else None
        if start and newest and start < newest:
            stale.add(number)
        elif start:
            newest = start
    if 0 in parts and 1 in parts.keys() - stale:  # each is the beginning of a run
        stale.add(0)
    return stale


def outputs_of(paths: list[Path], is_named: bool) -> list[Output]:
    outputs = []
    logs: dict[Path, dict[Path, Parts]] = {}  # of each folder in which a file has several parts
    for (stem, kind), parts in grouped(paths).items():
        if len(parts) > 1 and stem.parent not in logs:
            logs[stem.parent] = {
                name: log for (name, end), log in grouped(files_in(stem.parent)).items() if end == ".log"
            }
        stale = stale_numbers(stem, kind, parts, logs[stem.parent]) if len(parts) > 1 else set()
        used, unused = (tuple(parts[number] for number in sorted(numbers)) for numbers in (parts.keys() - stale, stale))
        outputs.append(Output(stem, kind, used, is_named, unused))
    return outputs


def outputs_in(folder: Path) -> list[Output]:
    return outputs_of(files_in(folder), False)


def text_of(path: Path, characters: int = -1) -> str:
    """Up to the end of the last whole line: a run that was killed may have left half of a number."""
    opener = {".gz": gzip.open, ".bz2": bz2.open}.get(path.suffix, open)
    try:
        with opener(path, "rt", encoding="utf-8", errors="replace") as file:  # type: ignore[operator]
            text: str = file.read(characters)
    except (EOFError, gzip.BadGzipFile) as fault:
        raise ValueError(f"{path} is damaged: {fault}") from fault
    return text[: text.rfind("\n") + 1]


def rows_of(text: str, width: int) -> tuple[Values, int]:
    """The rows of a table, and how many others were damaged."""
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith(("#", "@", "&"))]
    try:
        rows = np.loadtxt(lines, ndmin=2).reshape(len(lines), width) if lines else np.empty((0, width))
    except ValueError:
        rows = np.full((len(lines), width), np.nan)
        for row, line in zip(rows, lines, strict=True):
            try:
                row[:] = np.array(line.split(), dtype=float).reshape(width)
            except ValueError:
                continue
    whole = ~np.isnan(rows).any(axis=1)
    return rows[whole], int((~whole).sum())


def latest(times: Values) -> np.ndarray:
    """Which frames stand. A restart repeats those after its checkpoint, and replaces them."""
    return times < np.minimum.accumulate(np.append(times, np.inf)[::-1])[::-1][1:]
