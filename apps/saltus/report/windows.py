"""Lambda windows: which states were sampled, in which order, and which frames count."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import rankdata

from .dhdl import Dhdl, State
from .logs import number, parameters_beside
from .page import listing
from .series import Values, equilibration_end, inefficiency

MIN_FRAMES = 4
MAX_ENERGY = 1e6  # kT. Atoms that overlap in another state give anything up to infinity, and no weight.


@dataclass(frozen=True)
class Samples:
    """One run's frames in one state. Energies are in kT."""

    name: str
    time: Values
    slopes: Values
    energies: dict[State, Values]  # in other states, less that in its own
    spacing: float = 1  # frames for each independent sample

    def __getitem__(self, frames: slice | np.ndarray) -> "Samples":
        energies = {state: values[frames] for state, values in self.energies.items()}
        return replace(self, time=self.time[frames], slopes=self.slopes[frames], energies=energies)

    def thinned(self, spacing: float) -> "Samples":
        """With at least two frames, if there are as many."""
        spacing = max(min(spacing, len(self.time) / 2), 1)
        kept = self[np.arange(0, len(self.time) - 0.5, spacing).round().astype(int)]
        return replace(kept, spacing=max(self.spacing / spacing, 1))


@dataclass(frozen=True)
class Window:
    state: State
    label: str
    runs: list[Samples]

    def reaches(self, other: "Window") -> bool:
        return all(other.state in run.energies for run in self.runs)

    def energies(self, other: "Window") -> Values:
        return np.concatenate([run.energies[other.state] for run in self.runs])

    @property
    def slopes(self) -> Values:
        return np.concatenate([run.slopes for run in self.runs])

    @property
    def frames(self) -> int:
        return sum(len(run.time) for run in self.runs)


def state_text(state: State) -> str:
    text = ", ".join(f"{value:g}" for value in state)
    return text if len(state) == 1 else f"({text})"


def samples_of(file: Dhdl, kt: float) -> list[tuple[State, Samples]]:
    energies = dict(zip(file.foreign, np.clip(file.differences.T / kt, -MAX_ENERGY, MAX_ENERGY), strict=True))
    whole = Samples(str(file.output), file.time, file.slopes / kt, energies)
    if file.state is not None:
        return [(file.state, replace(whole, energies={file.state: np.zeros(len(file.time))} | energies))]
    assert file.visited is not None
    if len(file.visited) and not 0 <= file.visited.min() <= file.visited.max() < len(file.foreign):
        raise ValueError(f"{file.output} lacks the energies of some states. It needs calc-lambda-neighbors = -1.")
    return [(state, whole[file.visited == index]) for index, state in enumerate(file.foreign)]


def named_states(files: list[Dhdl]) -> set[State]:
    return {state for file in files for state in [*file.foreign, file.state] if state is not None}


def states_by_index(files: list[Dhdl]) -> dict[int, State]:
    """Empty unless the files agree on an index for every state that they name."""
    indices: set[tuple[int, State]] = set()
    for file in files:
        if file.visited is not None:
            indices |= set(enumerate(file.foreign))
        elif file.index is not None and file.state is not None:
            indices.add((file.index, file.state))
            if file.foreign.count(file.state) == 1:
                indices |= set(enumerate(file.foreign, file.index - file.foreign.index(file.state)))
    agree = len(dict(indices)) == len(indices) and {state for _, state in indices} == named_states(files)
    return dict(sorted(indices)) if agree else {}


def path_of(files: list[Dhdl]) -> dict[State, str]:
    """Every state that the files name, in order, with a label. That is its index, if the files agree on those."""
    if indexed := states_by_index(files):
        return {state: str(index) for index, state in indexed.items()}
    return {state: state_text(state) for state in sorted(named_states(files), key=lambda state: (sum(state), state))}


def unnamed_indices(files: list[Dhdl]) -> list[int]:
    """Of the states that no file names, but that the others' indices or the logs tell of."""
    indexed = states_by_index(files)
    counts = [
        int(number(log, "n-lambdas"))
        for file in files
        for log in parameters_beside(file.output)
        if number(log, "init-lambda-state") == file.index
    ]
    count = max(max(indexed) + 1, min(counts, default=0)) if indexed else 0
    return [index for index in range(count) if index not in indexed]


def hides_states(file: Dhdl) -> bool:
    """Whether columns of one name differ: the legends give lambdas to only four decimals."""
    first = [file.foreign.index(state) for state in file.foreign]
    return not np.allclose(file.differences, file.differences[:, first], rtol=1e-4, atol=1e-2)


def settled(samples: Samples, own: State, path: list[State], begin: float | None) -> Samples:
    """Goes by the energy gap between the neighbouring states, or by dH/dλ. Ranks tame their long tails."""
    at = path.index(own)
    near = [state for state in path[max(at - 1, 0) : at + 2] if state in samples.energies]
    gap = samples.energies[near[-1]] - samples.energies[near[0]] if len(near) > 1 else samples.slopes.sum(axis=1)
    start = equilibration_end(rankdata(gap), 0.4) if begin is None and len(gap) >= 5 * MIN_FRAMES else 0
    return replace(samples[start:], spacing=inefficiency(rankdata(gap[start:])))


def windows_of(
    files: list[Dhdl], path: dict[State, str], kt: float, begin: float | None, warnings: list[str]
) -> list[Window]:
    runs: dict[State, list[Samples]] = {state: [] for state in path}
    empty = []
    for file in files:
        found = [(state, run if begin is None else run[run.time >= begin]) for state, run in samples_of(file, kt)]
        found = [(state, run) for state, run in found if len(run.time) >= MIN_FRAMES]
        for state, run in found:
            runs[state].append(settled(run, state, list(path), begin))
        if not found:
            empty.append(str(file.output))
    if empty:
        after = "" if begin is None else f" from {begin:g} ps on"
        warnings.append(f"Left out, with fewer than {MIN_FRAMES} frames{after}: {listing(empty)}.")
    return [Window(state, path[state], runs[state]) for state in path if runs[state]]


def check_alike(files: list[Dhdl]) -> None:
    """Refuses what cannot be one path, and the stages of one window that lie in one folder."""
    seen: dict[object, Dhdl] = {}
    for file in files:
        for first in (files[0], next((other for other in files if other.components), file)):
            widths = {len(state) for one in (first, file) for state in [*one.foreign, one.state] if state}
            if len(widths) > 1 or (file.components and first.components and file.components != first.components):
                raise ValueError(f"{first.output} and {file.output} have different components of lambda.")
        other = seen.setdefault((file.output.stem.parent, file.index, file.state), file)
        if other is not file and not (file.output.is_named and other.output.is_named):
            raise ValueError(
                f"{other.output} and {file.output} are of the same lambda state. Choose the run to use with -deffnm "
                "NAME, or name the files, if both should count."
            )
