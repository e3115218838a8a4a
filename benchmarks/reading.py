"""From a clean CSV to group rates: against pandas, and on disk against in memory."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import fairlib
from benchmarks.common import HIRING, hiring, print_row, race

ROWS, COLUMNS = 1_000_000, 15
_PEAK = """
import sys, pathlib, benchmarks.reading
benchmarks.reading.rates(sys.argv[1])
print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


def rates(path: Path) -> pd.DataFrame:
    return fairlib.group_rates(fairlib.load(path, **HIRING))


def compare(file: Path) -> None:
    """A folder is counted on disk, whatever its size."""
    print_row("Job", "Time", "Against", "Time", "Ratio", header=True)
    ours, theirs, _, _ = race(lambda: rates(file), lambda: pd.read_csv(file), rounds=3)
    print_row("In memory", f"{ours:.2f} s", "`pandas.read_csv`", f"{theirs:.2f} s", f"{ours / theirs:.2f}")
    ours, theirs, on_disk, in_memory = race(lambda: rates(file.parent), lambda: rates(file), rounds=3)
    pd.testing.assert_frame_equal(on_disk, in_memory)
    print_row("On disk", f"{ours:.2f} s", "In memory", f"{theirs:.2f} s", f"{ours / theirs:.2f}")
    peak = int(subprocess.check_output([sys.executable, "-c", _PEAK, file.parent]))
    print(f"\nPeak memory on disk: {peak / 1e6:.2f} GB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "hiring.csv")
        hiring(ROWS, COLUMNS).to_csv(table, index=False)
        compare(table)
