"""First runs: each case in a fresh process, with default settings, no profile and empty caches.

    first_run_gpu.py [numpy] [pinned]

`numpy` times four programs beside NumPy. `pinned` times jobs of 20 ms to 20 s on the CPU beside the same jobs
pinned to each device. Times run from NumPy inputs to NumPy results, and include the start of CUDA.
"""

import math
import os
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ALLOWED_RATIO = 1.25
ALLOWED_SECONDS = 0.02
TRIES = 2
LONGEST_REPEATED_SECONDS = 2


@dataclass
class Job:
    program: str
    size: int
    repeats: int

    def __str__(self) -> str:
        return f"{self.program}, {self.repeats} of {self.size}^2"


@dataclass
class Run:
    seconds: float
    checksum: float


BESIDE_NUMPY = [
    Job("products", 7000, 5),
    Job("inverses", 9000, 1),
    Job("sweeps", 2500, 150),
    Job("products", 700, 10),
]
# Sizes and repeats. On 16 cores, each job takes about three times as long as the one before it.
LADDERS = {
    "products": [(1000, 4), (1500, 5), (4000, 1), (2000, 20), (8000, 1), (3000, 70), (6000, 30)],
    "inverses": [(1000, 1), (1500, 2), (2500, 2), (5000, 1), (2000, 25), (4000, 15), (8000, 8)],
    "transforms": [(512, 10), (1024, 10), (2048, 6), (1024, 100), (4096, 12), (2048, 200), (4096, 130)],
    "sweeps": [(500, 200), (1000, 300), (3000, 100), (2000, 900), (4000, 600), (2500, 5000), (5000, 4000)],
}


def first_run(job: Job, library: str = "ambidex", device: str = "", patience: float = 0) -> Run:
    """A run that outlasts `patience` seconds is stopped, and takes for ever."""
    with tempfile.TemporaryDirectory() as cache:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("AMBIDEX_")}
        environment |= {"AMBIDEX_CACHE_DIR": cache, "CUDA_CACHE_PATH": cache, "AMBIDEX_PROFILE": ""}
        environment |= {"AMBIDEX_DEVICE": device} if device else {}
        script = Path(__file__).with_name("first_run_cases.py")
        arguments = [sys.executable, script, library, job.program, job.size, job.repeats, patience]
        done = subprocess.run(list(map(str, arguments)), env=environment, stdout=subprocess.PIPE, text=True)
    if done.returncode == -signal.SIGALRM:
        return Run(math.inf, math.nan)
    done.check_returncode()
    return Run(*map(float, done.stdout.split()))


def best_first_run(job: Job, library: str = "ambidex", device: str = "", patience: float = 0) -> Run:
    """The start of CUDA varies by a third between processes, so each short case has several."""
    runs = [first_run(job, library, device, patience)]
    while len(runs) < TRIES and runs[-1].seconds < LONGEST_REPEATED_SECONDS:
        runs.append(first_run(job, library, device, patience))
    return min(runs, key=lambda run: run.seconds)


def verify(job: Job, ours: Run, other: Run) -> None:
    if other.seconds < math.inf and not math.isclose(ours.checksum, other.checksum, rel_tol=1e-7):
        sys.exit(f"{job}: the results differ")


def cells(*runs: Run) -> str:
    return "".join(f"{run.seconds:9.3f} s" if run.seconds < math.inf else f"{'longer':>11}" for run in runs)


def beside_numpy() -> None:
    print(f"{'':30}{'default':>11}{'CPU':>11}{'NumPy':>11}{'speed':>8}")
    for job in BESIDE_NUMPY:
        ours, cpu, numpy = (
            best_first_run(job),
            best_first_run(job, device="cpu"),
            best_first_run(job, "numpy"),
        )
        verify(job, ours, numpy)
        print(f"{job!s:30}{cells(ours, cpu, numpy)}{numpy.seconds / ours.seconds:7.1f}x", flush=True)


def beside_pins() -> None:
    print(f"{'':30}{'default':>11}{'CPU':>11}{'GPU':>11}{'ratio':>8}")
    jobs = [Job(program, *rung) for program, ladder in LADDERS.items() for rung in ladder]
    met = 0
    for job in jobs:
        ours, gpu = best_first_run(job), best_first_run(job, device="gpu")
        cpu = best_first_run(job, device="cpu", patience=1.2 * gpu.seconds)  # Only the better pin matters.
        verify(job, ours, gpu)
        verify(job, ours, cpu)
        best = min(cpu.seconds, gpu.seconds)
        is_met = ours.seconds <= ALLOWED_RATIO * best + ALLOWED_SECONDS
        met += is_met
        verdict = "" if is_met else "  missed"
        print(f"{job!s:30}{cells(ours, cpu, gpu)}{ours.seconds / best:8.2f}{verdict}", flush=True)
    print(f"{met} of {len(jobs)} take at most {ALLOWED_RATIO} times the better pin, plus {ALLOWED_SECONDS} s")


def main() -> None:
    # The first process on a machine also reads the libraries from the disk, which no one case should pay for.
    for program in ("products", "transforms"):
        first_run(Job(program, 2000, 1), device="gpu")
    parts = sys.argv[1:] or ["numpy", "pinned"]
    if "numpy" in parts:
        beside_numpy()
    if "pinned" in parts:
        beside_pins()


if __name__ == "__main__":
    main()
