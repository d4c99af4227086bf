"""Works out one NumPy expression for core/record/expressions.cpp. It reads a job file and prints a JSON answer."""

import json
import math
import os
import sys
import zlib
from typing import Any


def _load(np: Any, value: dict[str, Any]) -> object:
    ((kind, source),) = value.items()
    if kind == "items":
        return tuple(_load(np, item) for item in source)
    array = np.load(source)
    return array if kind == "array" else array[()] if kind == "scalar" else array.item()


def _evaluate(np: Any, job: dict[str, Any]) -> dict[str, object]:
    # Random numbers are the same on each run, and differ between arguments, as generated contents do.
    seed = (zlib.crc32(job["name"].encode()) ^ job["seed"]) % 2**32
    np.random.seed(seed)
    names: dict[str, object] = {"np": np, "numpy": np, "math": math, "rng": np.random.default_rng(seed)}
    for name, text in job["constants"].items():
        names[name] = eval(text, {"inf": math.inf, "nan": math.nan})
    names.update({name: _load(np, value) for name, value in job["arguments"].items()})
    os.chdir(job["folder"] if os.path.isdir(job["folder"]) else ".")

    # The result is remembered until one of the files that it read changes.
    read: list[str] = []

    def note_file(event: str, arguments: tuple[object, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str):
            read.append(os.path.abspath(arguments[0]))

    sys.addaudithook(note_file)
    value = eval(job["expression"].strip(), names)
    answer: dict[str, object] = {"read": list(read), "number": np.isscalar(value)}
    array = np.asarray(value)
    if array.dtype.kind not in "biufcV":
        raise TypeError(f"it gives a {type(value).__name__} that is not made of numbers")
    np.save(job["result"], array, allow_pickle=False)
    return answer


def _answer(job_path: str) -> dict[str, object]:
    try:
        import numpy as np
    except ImportError:
        return {"no_numpy": True}
    with open(job_path, encoding="utf-8") as file:
        job = json.load(file)
    try:
        return _evaluate(np, job)
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}


if __name__ == "__main__":
    # Whatever the expression prints must stay out of the answer.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    with answers:
        json.dump(_answer(sys.argv[1]), answers)
