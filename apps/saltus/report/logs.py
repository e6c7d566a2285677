"""The input parameters in the log of Saltus or of GROMACS."""

import re
from functools import cache
from pathlib import Path

from .files import HEAD_CHARACTERS, Output, outputs_in, text_of
from .page import listing

Parameters = dict[str, list[str]]

# Those that change the energy of every lambda state.
SYSTEM_SETTINGS = (
    "atoms coulombtype rcoulomb epsilon-r vdw-type vdw-modifier rvdw rvdw-switch DispCorr sc-function sc-alpha sc-power "
    "sc-sigma sc-coul"
)


@cache
def parameters_of(log: Output) -> Parameters:
    """The words of each setting, or nothing if this is no log of mdrun. A list of lambdas is under `all-NAME`."""
    for part in log.parts:
        head, title, text = text_of(part, HEAD_CHARACTERS).partition("Input Parameters:")
        if not title:
            continue
        found: Parameters = {}
        for name, words in re.findall(r"^ +([\w-]+) *[=:](.*)$", text, re.MULTILINE):
            found.setdefault(f"all-{name}" if name in found else name, words.split())
        kinds = re.findall(r"^(?:System: .*,|There are:) (\d+) (atoms|Atoms|VSites|Shells)$", head + text, re.MULTILINE)
        if kinds:
            found["atoms"] = [str(sum(int(count) for count, _ in set(kinds)))]
        return found
    return {}


def number(parameters: Parameters, name: str) -> float:
    return float(parameters.get(name, ["0"])[0])


@cache
def logs_in(folder: Path) -> list[Output]:
    return [output for output in outputs_in(folder) if output.kind == ".log" and parameters_of(output)]


def logs_beside(output: Output) -> list[Output]:
    """The log with the same name, or else every log in the folder."""
    logs = logs_in(output.stem.parent)
    return [log for log in logs if log.stem == output.stem] or logs


def parameters_beside(output: Output) -> list[Parameters]:
    return [parameters_of(log) for log in logs_beside(output)]


def ran_with_plumed(output: Output) -> bool:
    heads = (text_of(part, HEAD_CHARACTERS) for log in logs_beside(output) for part in log.parts)
    return any(re.search(r"^Command line:\n.*\s-plumed\b", head, re.MULTILINE) for head in heads)


def temperature_beside(output: Output) -> float | None:
    found = {float(word) for parameters in parameters_beside(output) for word in parameters.get("ref-t", [])} - {0}
    return found.pop() if len(found) == 1 else None


def unlike_settings(outputs: list[Output]) -> list[str]:
    """Each setting of the system in which their logs differ, with a file for each value."""
    differences = []
    for name in SYSTEM_SETTINGS.split():
        holders: dict[str, Output] = {}
        for output in outputs:
            values = {" ".join(log[name]).lower() for log in parameters_beside(output) if name in log}
            if len(values) == 1:
                holders.setdefault(values.pop(), output)
        if len(holders) > 1:
            differences.append(f"{name} ({listing([f'{value} in {output}' for value, output in holders.items()], 3)})")
    return differences
