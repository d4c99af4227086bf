"""Run clang-tidy once for each target, on a file that includes all of the target's sources.

Most of clang-tidy's time goes on the standard library's and Qt's headers, so this is many times faster than a run
for each source. HeaderFilterRegex in .clang-tidy makes it report on the included sources.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Unit:
    """Sources that can be compiled together."""

    target: str
    flags: tuple[str, ...]
    sources: list[Path] = field(default_factory=list)


def parsing_flags(command: str) -> tuple[str, ...]:
    """Keep what decides how the text parses. The rest may be GCC's alone, as a precompiled header is."""
    kept: list[str] = []
    words = iter(shlex.split(command))
    for word in words:
        if word == "-isystem":
            kept += [word, next(words)]
        elif word.startswith(("-D", "-I", "-std=", "-fPI")):
            kept.append(word)
    return tuple(kept)


def find_units(build: Path, folders: list[Path]) -> list[Unit]:
    """Group the sources below `folders`, whether or not the build is a unity build."""
    units: dict[tuple[str, tuple[str, ...]], Unit] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        sources = [file]
        if file.parent.name == "Unity":
            sources = [Path(name) for name in re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE)]
        target = re.findall(r"CMakeFiles/([^/]+)\.dir/", entry["command"])[-1]
        flags = parsing_flags(entry["command"])
        for source in (source.resolve() for source in sources):
            if not source.is_relative_to(build) and any(source.is_relative_to(folder) for folder in folders):
                units.setdefault((target, flags), Unit(target, flags)).sources.append(source)
    return sorted(units.values(), key=lambda unit: -sum(source.stat().st_size for source in unit.sources))


def check(unit: Unit, joined: Path) -> bool:
    """Print the unit's findings, and return whether there were none."""
    joined.write_text("".join(f'#include "{source}" // NOLINT\n' for source in unit.sources))
    start = time.monotonic()
    command = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(joined), "--", *unit.flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    verdict = "ok" if result.returncode == 0 else f"FAILED\n{result.stdout}{result.stderr}"
    print(
        f"clang-tidy {unit.target} ({len(unit.sources)} files, {time.monotonic() - start:.0f} s): {verdict}", flush=True
    )
    return result.returncode == 0


def main() -> int:
    """Check every unit, the largest first."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("folders", type=Path, nargs="*", default=[ROOT])
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    units = find_units(build, [folder.resolve() for folder in arguments.folders])
    if not units:
        parser.error(f"{build} compiles nothing in those folders")
    (build / "tidy").mkdir(exist_ok=True)
    files = [build / "tidy" / f"{unit.target}-{index}.cpp" for index, unit in enumerate(units)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(check, units, files))) else 1


if __name__ == "__main__":
    sys.exit(main())
