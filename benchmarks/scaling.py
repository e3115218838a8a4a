"""Every function and command at several sizes: seconds, and peak memory added. Each cell has a process of its own."""

import multiprocessing
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import fairlib
from benchmarks.common import HIRING, ROLE_OPTIONS, hiring, print_row, seconds

SIZES = ((500, 10), (20_000, 10), (500_000, 10), (5_000_000, 10), (10_000, 500))
ON_DATASETS = {
    "group_rates": fairlib.group_rates,
    "group_gaps, within": lambda data: fairlib.group_gaps(data, within="job_family"),
    "impact_ratios": fairlib.impact_ratios,
    "score_auc": fairlib.score_auc,
    "dependence_matrix": fairlib.dependence_matrix,
    "… pearsonr": lambda data: fairlib.dependence_matrix(data, "pearsonr"),
    "… rdc": lambda data: fairlib.dependence_matrix(data, "rdc"),
    "find_proxies": fairlib.find_proxies,
    "proxy_recovery": fairlib.proxy_recovery,
    "find_subgroups": fairlib.find_subgroups,
    "main_findings": fairlib.main_findings,
    "train": fairlib.train,
}
ON_ARRAYS = ("nmi", "total_correlation", "pearsonr", "rdc")
COMMANDS = ("rates", "gaps", "impact", "dependence", "proxies", "subgroups", "train", "report")


def memory(field: str) -> float:
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) / 1000


def measure(name: str, path: Path) -> str:
    def job(frame: pd.DataFrame) -> object:
        if name in ON_ARRAYS:
            return getattr(fairlib, name)(frame["skills_test"], frame["screening_score"])
        return fairlib.read_table(path) if name == "read_table" else ON_DATASETS[name](fairlib.load(frame, **HIRING))

    if name != "read_table":
        job(hiring(300))  # imports
    frame = pd.read_parquet(path.with_suffix(".parquet"))
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = memory("VmRSS")
    return f"{seconds(lambda: job(frame)):.2f} s, {memory('VmHWM') - before:,.0f} MB"


def command(*arguments: object) -> str:
    line = [Path(sys.executable).with_name("fairlib"), *map(str, arguments)]
    return f"{seconds(lambda: subprocess.run(line, check=True, capture_output=True)):.2f} s"


if __name__ == "__main__":
    processes = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with tempfile.TemporaryDirectory() as folder, processes:
        paths = [Path(folder) / f"{rows}.csv" for rows, _ in SIZES]
        for size, path in zip(SIZES, paths, strict=True):
            table = hiring(*size)
            table.to_csv(path, index=False)
            table.to_parquet(path.with_suffix(".parquet"))
        print_row("Rows × columns", *(f"{rows:,} × {columns}" for rows, columns in SIZES), header=True)
        for name in ("read_table", *ON_DATASETS, *ON_ARRAYS):
            print_row(f"`{name}`", *(processes.apply(measure, (name, path)) for path in paths))
        for name in COMMANDS:
            out = ["--out", Path(folder) / "report"] * (name == "report")
            print_row(f"`fairlib {name}`", *(command(name, path, *ROLE_OPTIONS, *out) for path in paths))
    print(f"\n`fairlib --help`: {command('--help')}")
