"""Dask on our chunks beside Dask on NumPy's, with each on the kind of worker that suits it.

    dask_chunks.py [N]    the side of the matrices, which are cut into 2 x 2 chunks; by default 16000

The target is for a host with a GPU. NumPy's chunks are smaller for the element-wise work, so that they fill
the cores.
"""

import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

import dask
import dask.array as da
import numpy
from dask.graph_manipulation import clone
from distributed import Client, LocalCluster

import ambidex.numpy
from harness import Case, Contender, chain, report

TARGET = 3


def start_worker(threads: int, blas_threads: int) -> Client:
    with dask.config.set({"distributed.nanny.pre-spawn-environ.OPENBLAS_NUM_THREADS": blas_threads}):
        cluster = LocalCluster(
            host="127.0.0.1",
            dashboard_address=None,
            n_workers=1,
            threads_per_worker=threads,
            memory_limit=None,
        )
    return Client(cluster, set_as_default=False)


def contender(client: Client, work: Callable[..., Any], whole: Any, side: int, convert: Any) -> Contender:
    """The operand lies on the worker before the clock starts. Each run has new keys, so none is cached."""
    x = client.persist(whole.rechunk(side).map_blocks(convert))
    client.compute(x.sum()).result()
    return Contender(lambda: client.compute(clone(work(x), omit=x)).result())


def cases(n: int) -> Iterator[Case]:
    cores = len(os.sched_getaffinity(0))
    whole = da.random.default_rng(1).random((n, n), chunks=n // 2)
    for name, work, numpys_side, numpys_threads in (
        ("fused expression", lambda x: chain(da, x, x + 1, 1 - x).sum(axis=0), n // 16, cores),
        ("product", lambda x: (x @ x).sum(axis=0), n // 2, 1),
    ):
        ours, theirs = start_worker(1, cores), start_worker(numpys_threads, cores // numpys_threads)
        with ours.cluster, theirs.cluster, ours, theirs:
            contenders = [
                contender(ours, work, whole, n // 2, ambidex.numpy.asarray),
                contender(theirs, work, whole, numpys_side, numpy.asarray),
            ]
            yield Case(name, contenders, TARGET, tolerance=n * sys.float_info.epsilon)


if __name__ == "__main__":
    size = int(sys.argv.pop(1)) if sys.argv[1:] else 16_000
    report(["Ambidex", "NumPy"], cases(size))
