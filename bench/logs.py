"""What the benchmarks read from a log of either engine."""

import re
from pathlib import Path


def speed_in(log: Path) -> float:
    """Of the last run, in ns/day."""
    return float(re.findall(r"^Performance:\s+([\d.]+)", log.read_text(), re.MULTILINE)[-1])
