#!/usr/bin/env python3
"""Set Profile's counters, its verdict and its estimate beside Nsight Compute's figures, on one card.

It needs ncu on the path and permission to read the counters, and exits with 1 if a target is missed.
"""

import argparse
import csv
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

DATA = Path(__file__).resolve().parents[1] / "data/everyday"
# For each workload: its arguments, and the limits that Nsight Compute's figures bear out.
CASES: dict[str, dict[str, Any]] = json.loads((DATA / "limits.json").read_text())
PEAK = ".avg.pct_of_peak_sustained_elapsed"
# The places in our JSON of what Nsight Compute shows under these names.
FIGURES = {
    "gpu__dram_throughput" + PEAK: ("units", "memory"),
    "lts__throughput" + PEAK: ("units", "l2"),
    "l1tex__throughput" + PEAK: ("units", "l1"),
    "l1tex__data_pipe_lsu_wavefronts_mem_shared" + PEAK: ("units", "shared"),
    "lts__d_atomic_input_cycles_active.max.pct_of_peak_sustained_elapsed": ("units", "atomics"),
    "sm__issue_active" + PEAK: ("units", "issue"),
    "sm__pipe_fma_cycles_active" + PEAK: ("units", "float32"),
    "sm__pipe_alu_cycles_active" + PEAK: ("units", "integer"),
    "sm__pipe_fp64_cycles_active" + PEAK: ("units", "float64"),
    "sm__inst_executed_pipe_xu" + PEAK: ("units", "special"),
    "l1tex__t_sector_hit_rate.pct": ("traffic", "l1_hit_rate"),
    "lts__t_sector_hit_rate.pct": ("traffic", "l2_hit_rate"),
    "sm__warps_active.avg.pct_of_peak_sustained_active": ("occupancy",),
}
TIME = "gpu__time_duration.sum"
# These tell apart the limits that share a unit.
EVIDENCE = [
    "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct",
    "smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct",
    "smsp__thread_inst_executed_per_inst_executed.ratio",
    "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum",
    "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum",
    "launch__waves_per_multiprocessor",
]


def command(ksmith: str, verb: str, case: dict[str, Any]) -> list[str]:
    return [ksmith, verb, str(DATA / case["file"]), "--device", "cuda:0", "--json", *case["flags"].split()]


def nsight(ksmith: str, case: dict[str, Any]) -> dict[str, float]:
    """Its figures, averaged over the launches by their times. Like Profile, it leaves clocks and caches alone."""
    flags = ["--target-processes=all", "--clock-control=none", "--cache-control=none", "--csv", "--print-units=base"]
    metrics = "--metrics=" + ",".join([TIME, *FIGURES, *EVIDENCE])
    done = subprocess.run(
        ["ncu", *flags, metrics, *command(ksmith, "run", case)], capture_output=True, text=True, check=False
    )
    launches: dict[str, dict[str, float]] = {}
    for row in csv.DictReader(line for line in done.stdout.splitlines() if line.startswith('"')):
        launches.setdefault(row["ID"], {})[row["Metric Name"]] = float(row["Metric Value"].replace(",", ""))
    if not launches:
        sys.exit(f"ncu gave no figures:\n{done.stdout}{done.stderr}")
    whole = sum(each[TIME] for each in launches.values())
    return {name: sum(each[name] * each[TIME] for each in launches.values()) / whole for name in [*FIGURES, *EVIDENCE]}


def largest_gap(usage: dict[str, Any], theirs: dict[str, float]) -> tuple[float, str]:
    def ours(place: tuple[str, ...]) -> float:
        return 100 * float(usage[place[0]][place[1]] if len(place) > 1 else usage[place[0]])

    gaps = {place[-1]: abs(ours(place) - min(theirs[name], 100)) for name, place in FIGURES.items()}
    # The few accesses of an idle L2 are mostly the profiler's own, so its hit rate says nothing about the kernel.
    if theirs["lts__throughput" + PEAK] < 1:
        del gaps["l2_hit_rate"]
    return max((gap, where) for where, gap in gaps.items())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ksmith")
    parser.add_argument("names", nargs="*", default=list(CASES))
    parser.add_argument("--keep", type=Path, help="a JSON file for all figures; Nsight Compute's in it are used again")
    options = parser.parse_intermixed_args()
    kept = json.loads(options.keep.read_text()) if options.keep and options.keep.exists() else {}
    failures, estimates = [], []
    for name in options.names:
        case = CASES[name]
        done = subprocess.run(
            [*command(options.ksmith, "profile", case), "--budget", "0.1"], capture_output=True, check=False
        )
        report = json.loads(done.stdout)
        limiter = report.get("limiter", {})
        if limiter.get("source") != "counters":
            sys.exit(f"{name} has no counters: {limiter.get('origin', report['diagnostics'])}")
        theirs = kept.get(name, {}).get("nsight") or nsight(options.ksmith, case)
        kept[name] = {"report": report, "nsight": theirs}
        if options.keep:
            options.keep.write_text(json.dumps(kept))
        gap, where = largest_gap(report["usage"], theirs)
        time, added = report["kernel_ms"]["median"], report["counters_ms"] / 1000
        print(
            f"{name:17} {time:8.3f} ms, +{added:.1f} s, {gap:4.1f} points in {where:12}"
            f" {limiter['code']:16} line {limiter['line']:<3} estimate: {limiter['estimated_code']}",
            flush=True,
        )
        if case["file"].endswith(".py"):
            estimates.append(limiter["estimated_code"] in case["limits"])
        if gap > 5 or limiter["code"] not in case["limits"] or (time < 10 and added > 2.5):
            failures.append(name)
    print(f"The estimate agrees on {sum(estimates)} of {len(estimates)}. Missed by the counters: {failures or 'none'}")
    return int(bool(failures) or sum(estimates) < 0.85 * len(estimates))


if __name__ == "__main__":
    sys.exit(main())
