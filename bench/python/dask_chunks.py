"""Dask on our chunks beside Dask on NumPy's.

    dask_chunks.py [N]    the side of the matrices, which are cut into 2 x 2 chunks; by default 16000

The target is for a host with a GPU. NumPy fills the cores in two ways, and the better one counts: with the
threads of its BLAS, or with smaller chunks on the threads of its worker.
"""

import functools
import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import dask
import dask.array as da
import numpy
from dask.graph_manipulation import clone
from distributed import Client, LocalCluster

import ambidex.numpy
from harness import Case, Contender, chain, report

TARGET = 3
WORK: dict[str, Callable[[Any], Any]] = {
    "fused expression": lambda x: chain(da, x, x + 1, 1 - x).sum(axis=0),
    "product": lambda x: (x @ x).sum(axis=0),
}


def start_worker(threads: int, blas_threads: int) -> Client:
    with dask.config.set({"distributed.nanny.pre-spawn-environ.OPENBLAS_NUM_THREADS": blas_threads}):
        cluster = LocalCluster(
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # Its status pages take any free port.
            n_workers=1,
            threads_per_worker=threads,
            memory_limit=None,
        )
    return Client(cluster, set_as_default=False)


def run(client: Client, work: Callable[[Any], Any], x: Any) -> Any:
    """Each run has new keys, so that no result is found in the worker's memory."""
    return client.compute(clone(work(x), omit=x)).result()


def cases(n: int) -> Iterator[Case]:
    cores = len(os.sched_getaffinity(0))
    whole = da.random.default_rng(1).random((n, n), chunks=n // 2)
    with ExitStack() as stack:
        runners = []
        for threads, side, convert in (
            (1, n // 2, ambidex.numpy.asarray),
            (1, n // 2, numpy.asarray),
            (cores, n // (2 * math.isqrt(cores)), numpy.asarray),
        ):
            client = start_worker(threads, cores // threads)
            stack.enter_context(client.cluster)
            stack.enter_context(client)
            x = client.persist(whole.rechunk(side).map_blocks(convert))
            client.compute(x.sum()).result()  # The operand lies on the worker before the clock starts.
            runners.append((client, x))
        for name, work in WORK.items():
            contenders = [Contender(functools.partial(run, client, work, x)) for client, x in runners]
            yield Case(name, contenders, TARGET, tolerance=n * sys.float_info.epsilon)


if __name__ == "__main__":
    size = int(sys.argv.pop(1)) if sys.argv[1:] else 16_000
    report(["Ambidex", "NumPy, BLAS", "NumPy, tasks"], cases(size))
