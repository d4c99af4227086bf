#!/usr/bin/env python3
"""Compare the simulator's sectors and bank conflicts with Nsight Compute's counters on three transposes.

Usage: compare_counters.py PATH/TO/ksmith. It needs a GPU, ncu on the path, and permission to read the counters.
"""

import csv
import json
import subprocess
import sys
from pathlib import Path

SIDE = 1024
METRICS = {
    "sectors": [f"l1tex__t_sectors_pipe_lsu_mem_global_op_{op}.sum" for op in ("ld", "st")],
    "bank_conflicts": [f"l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_{op}.sum" for op in ("ld", "st")],
}


def run_command(ksmith: str, kernel: str, device: str) -> list[str]:
    source = str(Path(__file__).with_name("transposes.py"))
    arrays = [f"--arg={name}=float32[{SIDE},{SIDE}]:arange" for name in ("a", "out")]
    launch = ["--grid", f"{SIDE // 32},{SIDE // 32}", "--block", "32,32"]
    return [ksmith, "run", source, "--kernel", kernel, "--device", device, *arrays, *launch]


def estimated(ksmith: str, kernel: str) -> dict[str, int]:
    output = subprocess.check_output([*run_command(ksmith, kernel, "sim"), "--check", "--json"])
    lines = json.loads(output)["costs"]["lines"]
    return {key: sum(line[key] for line in lines) for key in METRICS}


def counted(ksmith: str, kernel: str) -> dict[str, int]:
    metrics = ",".join(name for names in METRICS.values() for name in names)
    # Clocks do not change these counts, so they are left alone.
    profiler = ["ncu", "--target-processes=all", "--clock-control=none", "--csv", "--print-units=base"]
    selection = [f"--kernel-name={kernel}", "--launch-count=1", f"--metrics={metrics}"]
    result = subprocess.run(
        [*profiler, *selection, *run_command(ksmith, kernel, "cuda:0")], capture_output=True, text=True, check=False
    )
    rows = csv.DictReader(line for line in result.stdout.splitlines() if line.startswith('"'))
    values = {row["Metric Name"]: row["Metric Value"].replace(",", "") for row in rows}
    if not values:
        sys.exit(f"ncu gave no counters:\n{result.stdout}{result.stderr}")
    return {key: sum(int(float(values[name])) for name in names) for key, names in METRICS.items()}


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(f"{'kernel':8}{'count':19}{'simulator':>10}{'ncu':>10}")
    for kernel in ("naive", "tiled", "padded"):
        ours = estimated(sys.argv[1], kernel)
        for key, theirs in counted(sys.argv[1], kernel).items():
            print(f"{kernel:8}{key:19}{ours[key]:10}{theirs:10}")


if __name__ == "__main__":
    main()
