"""Runs random programs on NumPy and on Ambidex, and prints any on which they differ as runnable Python.

AMBIDEX_DEVICE=gpu runs them on the GPU. The traceback of a crash names the seed.
"""

import argparse
import faulthandler
import sys
import time

from differential.program import difference


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first_seed", type=int)
    parser.add_argument("seconds", type=float, help="with 0, only the first seed runs")
    libraries = ["ambidex", "ambidex.numpy", "compiled ambidex", "compiled ambidex.numpy"]
    parser.add_argument("library", nargs="?", default="ambidex", choices=libraries)
    arguments = parser.parse_args()
    faulthandler.enable()
    end = time.monotonic() + arguments.seconds
    programs = differing = 0
    while programs == 0 or time.monotonic() < end:
        if script := difference(arguments.first_seed + programs, arguments.library):
            differing += 1
            print(script, flush=True)
        programs += 1
    print(f"{programs} programs, {differing} differ")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
