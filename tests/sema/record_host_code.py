"""Records what Python and NumPy give for each program in tests/data/host_code/programs.txt.

Blank lines part the programs. The first is run before each of the others, whose last line is its result.
"""

import json
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent.parent / "data" / "host_code"


def record(preamble, program):
    *statements, result = program.splitlines()
    names = {"__name__": "__main__"}
    exec("\n".join([preamble, *statements]), names)
    array = np.array(eval(result, names))
    numbers = [part for z in array.flat for part in (z.real, z.imag)] if array.dtype.kind == "c" else array.flat
    values = [str(float(x)) if array.dtype.kind in "fc" else str(int(x)) for x in numbers]
    return {"dtype": array.dtype.name, "shape": array.shape, "values": values}


if __name__ == "__main__":
    np.seterr(all="ignore")
    preamble, *programs = (FOLDER / "programs.txt").read_text().split("\n\n")
    lines = [json.dumps(record(preamble, program)) + "\n" for program in programs]
    (FOLDER / "expected.jsonl").write_text("".join(lines))
