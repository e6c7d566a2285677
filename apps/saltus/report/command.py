"""What the named files and folders hold, and the page about it."""

import os
import sys
import warnings
from pathlib import Path

from . import biases, dhdl, energies, exchanges, profiles
from .files import Output, natural_order, outputs_in, outputs_of
from .logs import (
    logs_in,
    number,
    parameters_beside,
    parameters_of,
    ran_with_plumed,
    temperature_beside,
    unlike_settings,
)
from .page import Findings, document, heading, listing, paragraph


def is_result(output: Output) -> bool:
    if output.kind == ".log":
        return bool(parameters_of(output))
    return output.kind == ".edr" or dhdl.is_dhdl(output) or biases.is_hills(output)


def results_in(folder: Path, name: str) -> list[Output]:
    """With a name, not those of the folder's other runs."""
    found = [output for output in outputs_in(folder) if is_result(output)]
    if not name:
        return found
    others = {output.stem.name for output in found if output.kind in (".log", ".edr")} - {name}
    kinds = {output.kind for output in found if output.stem.name == name}
    return [
        output
        for output in found
        if output.stem.name == name or (output.stem.name not in others and output.kind not in kinds and kinds)
    ]


def gather(paths: list[Path], name: str, findings: Findings) -> list[Output]:
    """A folder without results stands for the folders in it."""
    files = [path for path in paths if not path.is_dir()]
    for path in files:
        path.open("rb").close()
    found = outputs_of(files, True)
    for output in found:
        if not is_result(output):
            raise ValueError(f"{output} is neither an .edr file, a log of mdrun, a dhdl file with a header, nor hills.")
    empty = []
    for folder in (path for path in paths if path.is_dir()):
        inner = sorted((path for path in folder.iterdir() if path.is_dir()), key=natural_order)
        own = results_in(folder, name)
        for member, results in [(folder, own)] if own or not inner else [(one, results_in(one, name)) for one in inner]:
            found += results
            empty += [] if results else [str(member)]
    if not found:
        raise ValueError(f"No output of {f'a run called {name}' if name else 'mdrun'} is in {listing(empty)}.")
    if empty:
        findings.warnings.append(f"No output yet in {listing(empty)}.")
    if stale := [str(part) for output in found for part in output.stale]:
        findings.warnings.append(f"Left out, as the remains of an earlier run with the same name: {listing(stale)}.")
    return list({output.parts[0].resolve(): output for output in found}.values())


def kt_of(files: list[dhdl.Dhdl], given: float | None) -> float:
    temperatures = {file.temperature or given or temperature_beside(file.output): file.output for file in files}
    if None in temperatures:
        raise ValueError(f"{temperatures[None]} gives no temperature. Give it with -temp.")
    if len(temperatures) > 1 or (given and given not in temperatures):
        found = [f"{value:g} K in {output}" for value, output in temperatures.items() if value]
        raise ValueError(f"The temperatures differ: {listing(found + ([f'-temp {given:g}'] if given else []))}.")
    return dhdl.BOLTZMANN * (next(iter(temperatures)) or 0)


def add_free_energy(outputs: list[Output], begin: float | None, temperature: float | None, findings: Findings) -> None:
    files = []
    for output in outputs:
        if {" ".join(log.get("potential-provider", [])).lower() for log in parameters_beside(output)} == {"awh"}:
            findings.warnings.append(f"{output} is left out: AWH has biased its samples along a reaction coordinate.")
            continue
        if ran_with_plumed(output):
            findings.warnings.append(
                f"{output} was sampled with PLUMED, whose bias is not taken out. The free energy holds only for a "
                "bias that is fixed and the same in all states, and is then that of the biased system."
            )
        try:
            files.append(dhdl.read(output))
        except NotImplementedError as reason:
            findings.warnings.append(f"{output} is left out: {reason}.")
    damaged = [f"{file.damaged_rows} in {file.output}" for file in files if file.damaged_rows]
    if damaged:
        findings.warnings.append(f"Rows that are damaged or not numbers are left out: {listing(damaged)}.")
    files, copies = dhdl.without_copies(files)
    if copies:
        findings.warnings.append(
            f"Left out, since they repeat the rows of another run: {listing(copies, 3)}. Copies of one input give the "
            "same samples, so each needs seeds of its own."
        )
    moving = [file for file in files if file.state is None and file.visited is None]
    if not files:
        return
    kt = kt_of(moving or files, temperature)
    if unlike := unlike_settings([file.output for file in moving or files]):
        findings.warnings.append(f"The runs may not be of one system. Their logs differ in {'; '.join(unlike)}.")
    # These need alchemlyb, which other reports do without.
    from . import equilibrium, estimators, switches

    findings.sections.append(paragraph(f"Runs: {len(moving or files)}, at {kt / dhdl.BOLTZMANN:g} K."))
    if 0 < len(moving) < len(files):
        findings.warnings.append(f"Beside the switches are {len(files) - len(moving)} runs at a fixed lambda, unused.")
    try:
        if moving:
            switches.add(moving, kt, findings)
        else:
            equilibrium.add(files, kt, begin, findings)
    except estimators.FAILURES as fault:
        raise ValueError(f"pymbar found no solution, as where states have no overlap at all: {fault}") from fault


def add_biases(outputs: list[Output], temperature: float | None, findings: Findings) -> None:
    for output in outputs:
        found = []
        if output.kind == ".log":
            found = biases.of_weights(output)
        elif output.kind == ".edr" and may_have_awh(output):
            found = biases.of_awh(output, temperature)
        elif not output.kind:
            try:
                found = biases.of_hills(output)
            except NotImplementedError as reason:
                findings.warnings.append(f"{output} is left out: {reason}.")
        for profile in found:
            profiles.add(profile, findings)


def may_have_awh(output: Output) -> bool:
    """Reading the energy files of a whole campaign would take long."""
    logs = parameters_beside(output)
    return output.is_named or not logs or any(parameters.get("awh") == ["true"] for parameters in logs)


def warn_of_unread_samples(logs: list[Output], files: list[Output], findings: Findings) -> None:
    folders = {output.stem.parent for output in files}
    for inside, cure in (
        (True, "are in the energy file. Write them out with: gmx energy -f NAME.edr -s NAME.tpr -odh"),
        (False, "are not there: no dhdl file with a header lies beside it"),
    ):
        names = [
            str(log)
            for log in logs
            if log.stem.parent not in folders
            and (parameters := parameters_of(log)).get("free-energy", ["no"]) != ["no"]
            and number(parameters, "nstdhdl") > 0
            and (parameters.get("separate-dhdl-file") == ["no"]) == inside
        ]
        if names:
            findings.warnings.append(f"The free-energy samples of {listing(names, 3)} {cure}.")


def examine(
    paths: list[Path], name: str = "", begin: float | None = None, temperature: float | None = None
) -> Findings:
    findings = Findings()
    parameters_of.cache_clear()
    logs_in.cache_clear()
    if len(paths) == 1 and paths[0].is_file() and paths[0].suffix not in (".xvg", ".log", ".gz", ".bz2"):
        (output,) = outputs_of(paths, True)
        if not biases.is_hills(output):
            terms = energies.sections(paths[0])
            add_biases([Output(output.stem, ".edr", output.parts, True)], temperature, findings)
            findings.sections += [heading("Energies"), *terms] if findings.sections else terms
            return findings
    outputs = gather(paths, name, findings)
    logs, files, frames = ([output for output in outputs if output.kind == kind] for kind in (".log", ".xvg", ".edr"))
    warn_of_unread_samples(logs, files, findings)
    add_free_energy(files, begin, temperature, findings)
    add_biases([output for output in outputs if output.kind != ".xvg"], temperature, findings)
    beside = [log for file in files for log in logs_in(file.stem.parent) if file.is_named and log.stem == file.stem]
    exchanges.add(list(dict.fromkeys(logs + beside)), findings)
    if not findings.sections and len(frames) == 1:
        findings.sections = [paragraph(f"From {frames[0].parts[-1]}."), *energies.sections(frames[0].parts[-1])]
    if not findings.sections:
        nothing = (
            "There are no lambda windows, switches, exchanges or biases. For one run's energies, name its .edr file."
        )
        raise ValueError("\n".join([*findings.warnings, nothing]))
    return findings


def main(page: str, begin: str, temperature: str, name: str, *names: str) -> None:
    paths = [Path(word) for word in names]
    is_one_file = len(paths) == 1 and not paths[0].is_dir()
    output = Path(page or (paths[0].with_suffix(".html") if is_one_file else "report.html"))
    if output.is_file() and (
        any(path.exists() and output.samefile(path) for path in paths) or is_result(outputs_of([output], True)[0])
    ):
        raise ValueError(f"The page would replace {output}.")
    if temperature and not float(temperature) > 0:
        raise ValueError("-temp must be above 0.")
    # The libraries warn of overflows where states do not overlap. The page says that in words.
    warnings.simplefilter("ignore")
    findings = examine(paths, name, float(begin) if begin else None, float(temperature) if temperature else None)
    common = Path(os.path.commonpath([path.absolute() for path in paths])).resolve()
    title = paths[0].name if is_one_file else common.name or listing(list(names), 3)
    output.write_text(document(title, findings), encoding="utf-8", errors="replace")
    lines = [*findings.answers, *(f"WARNING: {text}" for text in findings.warnings), f"Wrote {page or output}", ""]
    sys.stdout.buffer.write("\n".join(lines).encode(errors="surrogateescape"))
