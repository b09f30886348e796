"""A client of Ambidex 0.1's Python package.

It exits with 0 if every released name, argument, random stream and pickle still serves.
Run it with --record only on a release, to rewrite python.json and array.pickle.
"""

import enum
import inspect
import json
import pathlib
import pickle
import sys

import numpy as np

import ambidex as ax

HERE = pathlib.Path(__file__).parent


def parameters(thing):
    if isinstance(thing, enum.EnumMeta):  # Its signature is Python's, and varies with the version.
        return None
    try:
        return [
            [p.name, p.kind.name, p.default is not p.empty]
            for p in inspect.signature(thing).parameters.values()
        ]
    except (TypeError, ValueError):
        return None


def surface():
    owners = {"": ax, "Array": ax.Array, "Generator": type(ax.random.default_rng(0))} | {
        m: getattr(ax, m) for m in ("fft", "linalg", "pde", "random", "signal")
    }
    return {
        f"{owner}.{name}": parameters(thing)
        for owner, scope in owners.items()
        for name in getattr(scope, "__all__", dir(scope))
        if not name.startswith("_")
        and not inspect.ismodule(thing := getattr(scope, name))
        and (getattr(thing, "__module__", None) or "ambidex").startswith("ambidex")
    }


def streams():
    rng = ax.random.default_rng(2026)
    draws = [
        rng.random(5000),
        rng.standard_normal(5000),
        rng.integers(1000, size=5000),
        rng.poisson(30.0, size=5000),
        rng.gamma(2.5, size=5000),
    ]
    return [np.asarray(d)[::1250].tolist() for d in draws]


def still_serves(old, new):
    if old is None or new is None:
        return True
    positional = [p[0] for p in old if p[1].startswith("POSITIONAL")]
    known = {p[0]: p for p in new}
    return (
        [p[0] for p in new[: len(positional)]] == positional
        and all(p[0] in known and known[p[0]][2] >= p[2] for p in old)
        and all(p[2] or p[1].startswith("VAR") for p in new if p[0] not in {o[0] for o in old})
    )


sample = np.arange(12, dtype="f").reshape(3, 4).T
if "--record" in sys.argv:
    (HERE / "python.json").write_text(
        json.dumps({"surface": surface(), "streams": streams()}, separators=(",", ":")) + "\n"
    )
    (HERE / "array.pickle").write_bytes(pickle.dumps(ax.asarray(sample)))
released, now = json.loads((HERE / "python.json").read_text()), surface()
broken = [
    name for name, old in released["surface"].items() if name not in now or not still_serves(old, now[name])
]
assert not broken, broken
assert streams() == released["streams"], "the random streams changed"
stored = pickle.loads((HERE / "array.pickle").read_bytes())
assert isinstance(stored, ax.Array)
assert stored.dtype == ax.float32
assert np.array_equal(stored, sample)
assert all(isinstance(x, ax.Array) and x.ndim == 0 for x in (stored[1, 2], ax.sum(stored)))
print(len(released["surface"]), "released names hold")
