"""The peak memory of each large program, under NumPy and ambidex.numpy, each in a process of its own."""

import importlib
import resource
import subprocess
import sys
from pathlib import Path

import programs


def run_alone(library: str, path: str) -> None:
    program = programs.load(Path(path))
    program["np"] = module = importlib.import_module(library)
    programs.run(program, module, program["inputs"](**program["SIZES"]["large"]))
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3)


def main() -> None:
    print(f"{'MB':22}{'NumPy':>8}{'Ambidex':>9}")
    for path in programs.PROGRAMS:
        theirs, ours = (
            float(subprocess.check_output([sys.executable, __file__, library, path]))
            for library in ("numpy", "ambidex.numpy")
        )
        print(f"{path.stem:22}{theirs:8.0f}{ours:9.0f}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        run_alone(*sys.argv[1:])
    else:
        main()
