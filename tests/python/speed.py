"""Not a test: compares stepping in chunks of 100 with the command line. Usage: speed.py FILE.tpr DEVICE STEPS"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import saltus

tpr, device, steps = sys.argv[1], sys.argv[2], int(sys.argv[3]) // 200 * 200
with tempfile.TemporaryDirectory() as folder:
    flags = ["-s", tpr, "-deffnm", f"{folder}/cli", "-device", device, "-nsteps", str(steps), "-resethway"]
    log = subprocess.run(["saltus", "mdrun", *flags], capture_output=True, text=True, check=True).stderr
    print(f"command line: {re.search(r'Performance: +([0-9.]+)', log)[1]} ns/day")
    for reads in ("", "positions", "energies"):
        with saltus.Simulation(tpr, device) as simulation:
            simulation.attach(f"{folder}/python{reads}")
            for _ in range(2):
                began, first = time.monotonic(), simulation.time
                for _ in range(steps // 200):
                    simulation.step(100)
                    getattr(simulation, reads or "time")
                speed = (simulation.time - first) * 86.4 / (time.monotonic() - began)
        files = [(Path(folder) / f"{stem}.edr").read_bytes() for stem in ("cli", f"python{reads}")]
        print(f"chunks, reading {reads or 'nothing'}: {speed:.3f} ns/day; same energy file: {files[0] == files[1]}")
