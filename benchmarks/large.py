"""The commands on 100 million rows in Parquet files, with their peak memory."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import ROLE_OPTIONS, hiring, print_row, seconds

FILES, ROWS_IN_A_FILE = 100, 1_000_000
_WITH_PEAK = """
import sys, pathlib, fairlib.cli
fairlib.cli.main()
print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


def measure(folder: str, name: str, *options: str, weighted: bool = False) -> None:
    options += ("--weight", "weight") if weighted else ("--ignore", "weight")
    line, printed = [sys.executable, "-c", _WITH_PEAK, name, f"{folder}/*.parquet", *ROLE_OPTIONS, *options], []
    taken = seconds(lambda: printed.extend(subprocess.check_output(line, text=True).splitlines()))
    if name == "rates":
        totals = [int(row.split(",")[4]) for row in printed if row.startswith("sex,") and ",base_rate," in row]
        assert sum(totals) == FILES * ROWS_IN_A_FILE
    print_row(
        f"`fairlib {name}`{', weighted' if weighted else ''}", f"{taken:.1f} s", f"{int(printed[-1]) / 1e6:.2f} GB"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as files:
        content = (
            hiring(ROWS_IN_A_FILE).assign(weight=np.random.default_rng(0).lognormal(size=ROWS_IN_A_FILE)).to_parquet()
        )
        for number in range(FILES):
            (Path(files) / f"{number}.parquet").write_bytes(content)
        print_row("Command, 100M × 10", "Time", "Peak memory", header=True)
        for command in ("rates", "gaps", "impact", "dependence", "proxies", "subgroups", "train"):
            measure(files, command, "--csv")
        for command in ("rates", "gaps"):
            measure(files, command, "--csv", weighted=True)
