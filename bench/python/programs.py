"""Whole NumPy programs, with only their import changed, checked against NumPy and timed beside it.

    python bench/python/programs.py small|large [--modules ambidex.numpy,cupy] [--json FILE] [PROGRAM.py ...]

A time runs from NumPy inputs to NumPy results, so copies count. It is the best of up to five runs, and the
first run's is in brackets. The programs are those of bench/programs unless others are named.
"""

import argparse
import importlib
import json
import statistics
import time
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy

PROGRAMS = sorted((Path(__file__).parents[1] / "programs").glob("*.py"))
MOST_RUNS = 5
ENOUGH_SECONDS = 0.7


def load(path: Path) -> dict[str, Any]:
    """A program's globals: SIZES, `inputs` and `run`."""
    program: dict[str, Any] = {}
    exec(compile(path.read_text(), str(path), "exec"), program)
    return program


def run(program: dict[str, Any], module: ModuleType, inputs: tuple[Any, ...]) -> list[numpy.ndarray]:
    program["np"] = module
    results = program["run"](*(module.asarray(x) if isinstance(x, numpy.ndarray) else x for x in inputs))
    to_host = getattr(module, "asnumpy", numpy.asarray)
    return [to_host(x) for x in (results if isinstance(results, tuple) else [results])]


def agrees(actual: numpy.ndarray, expected: numpy.ndarray) -> bool:
    """Rounding errors grow over the steps of a simulation, so half of the digits must match."""
    if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
        return False
    bound = 1e-3 if expected.dtype in (numpy.float32, numpy.complex64) else 1e-6
    return bool(
        numpy.linalg.norm((actual - expected * 1.0).ravel()) <= bound * numpy.linalg.norm(expected.ravel())
    )


def measure(
    program: dict[str, Any], module: ModuleType, inputs: tuple[Any, ...]
) -> tuple[list[numpy.ndarray], list[float]]:
    times: list[float] = []
    while len(times) < 2 or (len(times) < MOST_RUNS and sum(times[1:]) < ENOUGH_SECONDS):
        start = time.perf_counter()
        results = run(program, module, inputs)
        times.append(time.perf_counter() - start)
    return results, times


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("size", choices=["small", "large"])
    parser.add_argument("programs", nargs="*", type=Path, default=PROGRAMS)
    parser.add_argument("--modules", default="ambidex.numpy")
    parser.add_argument("--json", type=Path)
    options = parser.parse_intermixed_args()
    modules = {name: importlib.import_module(name) for name in ["numpy", *options.modules.split(",")]}
    rows: dict[str, dict[str, dict[str, float]]] = {name: {} for name in modules}
    print(f"{'ms':22}" + "".join(f"{name:>26}" for name in modules))
    for path in options.programs:
        program = load(path)
        inputs = program["inputs"](**program["SIZES"][options.size])
        line, expected = f"{path.stem:22}", []
        for name, module in modules.items():
            try:
                results, times = measure(program, module, inputs)
            except Exception as error:  # A peer may lack a function.
                line += f"{type(error).__name__:>26}"
                continue
            expected = expected or results
            if not all(agrees(*pair) for pair in zip(results, expected, strict=True)):
                line += f"{'wrong result':>26}"
                continue
            rows[name][path.stem] = {"best": min(times), "first": times[0]}
            ratio = f" {rows['numpy'][path.stem]['best'] / min(times):6.2f}x" if module is not numpy else ""
            line += f"{f'{min(times) * 1e3:.1f} ({times[0] * 1e3:.0f}){ratio}':>26}"
        print(line, flush=True)
    for name in list(modules)[1:]:
        ratios = [rows["numpy"][stem]["best"] / row["best"] for stem, row in rows[name].items()]
        if ratios:
            print(
                f"{name}: {len(ratios)} of {len(options.programs)} right; "
                f"{statistics.geometric_mean(ratios):.2f} times NumPy's speed, the lowest {min(ratios):.2f}"
            )
    if options.json:
        options.json.write_text(json.dumps({"version": 1, "size": options.size, "seconds": rows}, indent=1))


if __name__ == "__main__":
    main()
