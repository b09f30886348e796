"""Inputs for property tests, and comparisons with NumPy."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import ambidex as ax

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float32", "float64"]
COMPLEX = ["complex64", "complex128"]
REAL = [*FLOATS, *INTEGERS, "bool"]
ALL = REAL + COMPLEX

# Arrays of up to 1,024 elements are computed at once, and larger ones by the fusing engine.
LARGE_SHAPES = [(2500,), (47, 53), (3, 700), (700, 3), (5, 17, 19)]


def special_values(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "c":
        parts = special_values(np.finfo(dtype).dtype)
        return np.array([complex(a, b) for a in parts for b in parts], dtype)
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        sizes = [
            0,
            limits.smallest_subnormal,
            limits.tiny,
            1e-10,
            0.5,
            1,
            1.5,
            2,
            3,
            100,
            1e10,
            limits.max,
            np.inf,
        ]
        return np.array([*sizes, *(-float(size) for size in sizes), np.nan], dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    limits = np.iinfo(dtype)
    edges = [limits.min, limits.min + 1, -7, -2, -1, 0, 1, 2, 3, 7, limits.bits, limits.max - 1, limits.max]
    return np.array([edge for edge in edges if edge >= limits.min], dtype)


def random_values(seed, shape, dtype, flavour):
    """Flavours: "whole" numbers with exact sums, "plain" finite ones, "gaps" with NaN, and "wild" ones."""
    random = np.random.default_rng(seed)
    dtype = np.dtype(dtype)
    if flavour == "whole" or dtype.kind not in "fc":
        parts = random.integers(-4 if dtype.kind in "ifc" else 0, 2 if dtype.kind == "b" else 6, (2, *shape))
    else:
        parts = random.standard_normal((2, *shape)) * 3
    values = np.array(parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0]).astype(dtype)
    rare = random.random(shape) < random.choice([0.002, 0.2, 0.9])
    if flavour == "wild":
        np.copyto(values, random.choice(special_values(dtype), shape), where=rare)
    elif flavour == "gaps" and dtype.kind in "fc":
        np.copyto(values, np.nan, where=rare)
    return values


def _strided(values):
    return ax.asarray(np.stack([values, np.zeros_like(values)], -1))[..., 0]


LAYOUTS = {
    "dense": ax.asarray,
    "transposed": lambda values: ax.asarray(values.T.copy()).T,
    "flipped": lambda values: ax.flip(ax.asarray(np.flip(values))),
    "strided": _strided,
    "pending": lambda values: ax.where(True, ax.asarray(values), False),
    "borrowed": lambda values: ax.from_dlpack(values.copy()),
}


@dataclass
class Sample:
    """The same values for NumPy and for Ambidex, where they lie in the named way."""

    np: np.ndarray
    layout: str

    @property
    def ax(self):
        return LAYOUTS[self.layout](self.np)


def shapes(min_dims=0, min_side=0):
    large = [shape for shape in LARGE_SHAPES if len(shape) >= min_dims]
    small = hnp.array_shapes(min_dims=min_dims, max_dims=4, min_side=min_side, max_side=5)
    return small | st.sampled_from(large)


@st.composite
def samples(draw, dtypes=ALL, shape=None, flavours=("plain", "wild"), min_dims=0, min_side=0):
    shape = draw(shapes(min_dims, min_side)) if shape is None else shape
    dtype = draw(st.sampled_from(dtypes))
    values = random_values(draw(st.integers(0, 2**16)), shape, dtype, draw(st.sampled_from(flavours)))
    return Sample(values, draw(st.sampled_from(list(LAYOUTS))))


def broadcastable(shape):
    """Shapes that broadcast to `shape`."""
    kept = st.tuples(*(st.sampled_from([extent, 1]) for extent in shape))
    return st.builds(lambda extents, dropped: extents[dropped:], kept, st.integers(0, len(shape)))


def one_axis(x):
    return st.integers(-x.np.ndim, x.np.ndim - 1) if x.np.ndim else st.nothing()


def some_axes(x):
    return st.none() | one_axis(x) | hnp.valid_tuple_axes(x.np.ndim)


def _paired(actual, expected):
    assert isinstance(actual, ax.Array)
    expected = np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    return np.asarray(actual), expected


def assert_same(actual, expected, signed_zeros=True):
    """Equal shapes, types and values. NaN matches NaN."""
    if isinstance(expected, tuple | list):
        for one, other in zip(actual, expected, strict=True):
            assert_same(one, other, signed_zeros)
        return
    actual, expected = _paired(actual, expected)
    for part in (np.real, np.imag) if expected.dtype.kind == "c" else (np.real,):
        np.testing.assert_array_equal(part(actual), part(expected))
        if signed_zeros and expected.dtype.kind in "fc":
            zeros = part(expected) == 0
            np.testing.assert_array_equal(np.signbit(part(actual))[zeros], np.signbit(part(expected))[zeros])


def assert_near(actual, expected, epsilons, scale=None):
    """Within so many epsilons of `scale`, which is by default each expected value. Integers must be equal."""
    actual, expected = _paired(actual, expected)
    if expected.dtype.kind not in "fc":
        np.testing.assert_array_equal(actual, expected)
        return
    limits = np.finfo(expected.dtype)
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(actual[~finite], expected[~finite])
    size = np.abs(widened(expected)) if scale is None else scale
    allowed = epsilons * np.maximum(limits.eps * size, limits.smallest_subnormal)
    wrong = finite & ~(np.abs(widened(actual) - expected) <= allowed)
    assert not wrong.any(), f"got {actual[wrong][:5]!r}, expected {expected[wrong][:5]!r}"


def widened(values):
    """Floating values in extended precision, for references."""
    return values.astype(np.clongdouble if values.dtype.kind == "c" else np.longdouble)


def assert_agrees(ours, numpys, compare=assert_same):
    """Two calls give the same result, or raise the same kind of error."""
    try:
        expected = numpys()
    except (IndexError, OverflowError, TypeError, ValueError) as error:
        kinds = [np.exceptions.AxisError, IndexError, OverflowError, TypeError, ValueError]
        with pytest.raises(next(kind for kind in kinds if isinstance(error, kind))):
            ours()
    else:
        compare(ours(), expected)
