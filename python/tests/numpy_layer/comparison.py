"""Running one piece of text under NumPy and under Ambidex, and comparing all that a program could see."""

import functools
import warnings

import numpy

import ambidex as ax
import ambidex.numpy
from support import random_values

# The first size is computed at once, the second by the fusing engine, and the third has no elements.
SHAPES = {
    "small": {
        "a": [(), (7,), (3, 4), (2, 1, 3)],
        "v": (7,),
        "u": (3,),
        "m": (5, 4),
        "s": (5, 5),
        "t": (3, 4, 5),
    },
    "large": {
        "a": [(1100,), (37, 31), (5, 17, 13)],
        "v": (1100,),
        "u": (6,),
        "m": (41, 29),
        "s": (33, 33),
        "t": (5, 17, 13),
    },
    "empty": {"a": [(0,), (0, 3), (2, 0)], "v": (0,), "u": (0,), "m": (0, 4), "s": (0, 0), "t": (3, 0, 5)},
}
LAYOUTS = {
    "packed": lambda np, x: np.array(x),
    "transposed": lambda np, x: np.array(x.T, order="C").T,
    "strided": lambda np, x: (
        np.array(numpy.repeat(x[..., ::-1], 2, -1))[..., ::-2] if x.ndim else np.array([x])[0, ...]
    ),
}


@functools.lru_cache(maxsize=64)
def values(seed, dtype, size):
    shapes = SHAPES[size] | {"a": SHAPES[size]["a"][seed % len(SHAPES[size]["a"])]}
    shapes |= {"b": shapes["a"], "w": shapes["v"], "n": shapes["m"]}
    made = {
        name: random_values(seed + 100 * i, shape, dtype, "whole")
        for i, (name, shape) in enumerate(shapes.items())
    }
    order = len(made["s"])
    made["s"] = (made["s"] * (numpy.tri(order) if dtype == "bool" else 1) + 60 * numpy.eye(order)).astype(
        dtype
    )
    random = numpy.random.default_rng(seed)
    made["mask"] = numpy.array(random.random(shapes["a"]) < 0.6)
    made["real"] = random.standard_normal(shapes["v"])
    made["idx"] = random.integers(0, max(shapes["v"][0], 1), shapes["u"])
    return made


def outcome(np, code, given, layout):
    variables = {name: LAYOUTS[layout](np, given[name]) for name in code.co_names if name in given}
    with warnings.catch_warnings(), numpy.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        try:
            return eval(code, {"np": np, **variables})
        except ax.FallbackError:
            raise
        except Exception as error:
            return error


def assert_alike(actual, expected, exact=False):
    if isinstance(expected, Exception):
        assert isinstance(actual, type(expected)), f"{actual!r} in the place of {expected!r}"
    elif isinstance(actual, Exception):
        raise actual
    elif isinstance(expected, list | tuple):
        assert type(actual) is type(expected)
        for pair in zip(actual, expected, strict=True):
            assert_alike(*pair, exact)
    elif isinstance(expected, numpy.ndarray | numpy.generic):
        is_ours = isinstance(expected, numpy.ndarray) and expected.dtype.char not in "egGOUSV"
        assert type(actual) is (ambidex.numpy.ndarray if is_ours else type(expected))
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        if is_ours:
            assert actual.flags.writeable == expected.flags.writeable
        assert_close(numpy.asarray(actual), numpy.asarray(expected), exact)
    else:
        assert type(actual) is type(expected)
        assert actual == expected


def assert_close(actual, expected, exact):
    """Within the rounding error of a sum of a thousand terms, on the scale of the largest value."""
    if exact or expected.dtype.kind not in "fc":
        numpy.testing.assert_array_equal(actual, expected)
        return
    bound = 1000 * float(numpy.finfo(expected.dtype).eps)
    scale = max(float(numpy.abs(expected[numpy.isfinite(expected)]).max(initial=0)), 1)
    numpy.testing.assert_allclose(actual, expected, rtol=bound, atol=bound * min(scale, 1e30))


def compare(call, seed, dtype, size, layout):
    """Returns NumPy's outcome, and whether Ambidex fell back for it."""
    code, given = compile(call, "<call>", "eval"), values(seed, dtype, size)
    expected = outcome(numpy, code, given, layout)
    with ax.Profiler() as profiler:
        actual = outcome(ambidex.numpy, code, given, layout)
    assert_alike(actual, expected)
    return expected, bool(profiler.report().fallbacks)
