"""Element-wise functions against NumPy: bit for bit, or within the documented bounds of a wider reference."""

import math
import operator
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ambidex as ax
from support import (
    ALL,
    COMPLEX,
    FLOATS,
    INTEGERS,
    REAL,
    assert_agrees,
    assert_near,
    assert_same,
    broadcastable,
    samples,
    special_values,
    widened,
)

NUMBERS = FLOATS + INTEGERS
BITS = [*INTEGERS, "bool"]

EXACT_UNARY = {
    "abs": REAL,
    "bitwise_invert": BITS,
    "ceil": NUMBERS,
    "conj": NUMBERS + COMPLEX,
    "floor": NUMBERS,
    "imag": ALL,
    "isfinite": ALL,
    "isinf": ALL,
    "isnan": ALL,
    "logical_not": ALL,
    "negative": ALL,
    "positive": NUMBERS + COMPLEX,
    "real": ALL,
    "reciprocal": FLOATS,
    "round": NUMBERS + COMPLEX,
    "sign": REAL,
    "signbit": REAL,
    "sqrt": [*FLOATS, "int16", "int64"],
    "square": REAL,
    "trunc": NUMBERS,
}
EXACT_BINARY = {
    "add": ALL,
    "bitwise_and": REAL,
    "bitwise_left_shift": BITS,
    "bitwise_or": BITS,
    "bitwise_right_shift": BITS,
    "bitwise_xor": BITS,
    "copysign": FLOATS,
    "divide": REAL,
    "equal": ALL,
    "floor_divide": REAL,
    "greater": REAL,
    "greater_equal": REAL,
    "less": REAL,
    "less_equal": REAL,
    "logical_and": ALL,
    "logical_or": ALL,
    "logical_xor": ALL,
    "maximum": REAL,
    "minimum": REAL,
    "multiply": REAL,
    "nextafter": FLOATS,
    "not_equal": ALL,
    "remainder": REAL,
    "subtract": ALL,
}
# The standard leaves open which zero these give.
EITHER_ZERO = {"maximum", "minimum", "nextafter"}

# In units of the last place, as docs/arrays.md gives them for both devices.
REAL_BOUNDS = {
    "acos": 2,
    "acosh": 4,
    "asin": 2,
    "asinh": 3,
    "atan": 2,
    "atanh": 3,
    "cos": 2,
    "cosh": 2,
    "exp": 2,
    "expm1": 1,
    "log": 1,
    "log10": 2,
    "log1p": 1,
    "log2": 1,
    "sin": 2,
    "sinh": 3,
    "tan": 4,
    "tanh": 2,
}
BINARY_BOUNDS = {"atan2": 3, "hypot": 3, "pow": 4}
COMPLEX_BOUND = 8


def reference(name, *operands):
    """NumPy's answer, except where the standard differs from it."""
    expected = getattr(np, name)(*operands)
    if name == "floor_divide" and expected.dtype.kind == "f":
        return np.where(np.isinf(operands[0]), np.divide(*operands), expected)
    return expected


def check_exact(name, ours, theirs):
    assert_agrees(
        lambda: getattr(ax, name)(*ours),
        lambda: reference(name, *theirs),
        lambda actual, expected: assert_same(actual, expected, name not in EITHER_ZERO),
    )


@pytest.mark.parametrize("name", EXACT_UNARY)
@given(data=st.data())
def test_exact_unary(name, data):
    x = data.draw(samples(EXACT_UNARY[name]))
    check_exact(name, [x.ax], [x.np])


@pytest.mark.parametrize("name", EXACT_BINARY)
@given(data=st.data())
def test_exact_binary(name, data):
    a = data.draw(samples(EXACT_BINARY[name]))
    b = data.draw(samples(EXACT_BINARY[name], data.draw(broadcastable(a.np.shape))))
    a, b = data.draw(st.permutations([a, b]))
    check_exact(name, [a.ax, b.ax], [a.np, b.np])


@pytest.mark.parametrize("name", EXACT_BINARY)
def test_every_pair_of_special_values(name):
    for dtype in sorted({"float32", "float64", "int8", "uint64"} & set(EXACT_BINARY[name])):
        values = special_values(dtype)
        check_exact(name, [ax.asarray(values)[:, None], ax.asarray(values)], [values[:, None], values])


def wide_sample(dtype, seed=0):
    """Special values, values of every magnitude, and values around where functions turn or overflow."""
    random = np.random.default_rng(seed)
    limits = np.finfo(dtype)
    exponents = random.uniform(limits.minexp - limits.nmant, limits.maxexp, 20_000)
    near_one = 1 + random.choice([-1, 1], 4000) * 2 ** random.uniform(-limits.nmant, 0, 4000)
    near_overflow = np.log(limits.max) + random.uniform(-2, 2, 2000)
    sizes = np.concatenate(
        [2**exponents, near_one, near_overflow, *(random.uniform(0, top, 8000) for top in (1, 10, 800))]
    )
    values = np.concatenate([special_values(dtype), sizes * random.choice([-1, 1], sizes.size)])
    return random.permutation(values).astype(dtype)


def assert_within_ulps(actual, exact, bound):
    """Counts from the correctly rounded value, as the bounds of CUDA's functions do."""
    expected = exact.astype(actual.dtype)
    limits = np.finfo(expected.dtype)
    assert_near(
        actual,
        expected,
        bound,
        np.spacing(np.minimum(np.abs(expected), limits.max / 2))
        * (1 + (np.abs(expected) > limits.max / 2))
        / widened(limits.eps),
    )
    zeros = exact == 0
    np.testing.assert_array_equal(np.signbit(np.asarray(actual))[zeros], np.signbit(expected)[zeros])


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", REAL_BOUNDS)
def test_real_error_bounds(name, dtype):
    x = wide_sample(dtype)
    bound = (
        REAL_BOUNDS[name]
        if ax.current_device() != "cpu" and ax.gpu_available()
        else min(REAL_BOUNDS[name], 2)
    )
    assert_within_ulps(getattr(ax, name)(ax.asarray(x)), getattr(np, name)(widened(x)), bound)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", BINARY_BOUNDS)
def test_binary_error_bounds(name, dtype):
    grid = np.meshgrid(special_values(dtype), special_values(dtype))
    a, b = (np.concatenate([wide_sample(dtype, seed), grid[seed].ravel()]) for seed in (0, 1))
    actual = getattr(ax, name)(ax.asarray(a), ax.asarray(b))
    assert_within_ulps(actual, getattr(np, name)(widened(a), widened(b)), BINARY_BOUNDS[name])


@pytest.mark.parametrize("dtype", FLOATS)
def test_functions_that_numpy_lacks(dtype):
    x = wide_sample(dtype)
    assert_within_ulps(ax.rsqrt(x), 1 / np.sqrt(widened(x)), 2)
    assert_within_ulps(ax.erf(x), np.array([math.erf(value) for value in x.tolist()]), 3)
    special = pytest.importorskip("scipy.special")
    x = x[x != -np.inf]
    expected = special.gammaln(x.astype(np.float64)).astype(dtype)
    # The reference loses digits near the zeros, and gives up on subnormal numbers and just before overflow.
    usable = ~np.isinf(expected) | ((x <= 0) & (x == np.round(x)))
    assert_near(
        ax.lgamma(x[usable]),
        expected[usable],
        16,
        np.maximum(np.abs(expected[usable]), 1 + 20 * (x[usable] < 0)),
    )
    assert float(ax.lgamma(-np.inf)) == np.inf


@pytest.mark.parametrize("dtype", FLOATS)
def test_logaddexp(dtype):
    values = np.concatenate([special_values(dtype), wide_sample(dtype)[:200]])
    expected = np.logaddexp(widened(values[:, None]), values).astype(dtype)
    assert_near(ax.logaddexp(values[:, None], values), expected, 4, np.maximum(np.abs(expected), 1))


@given(samples(FLOATS, (3, 7), ["plain"]))
def test_fma_rounds_once(x):
    a, b = x.np[:2]
    exact = [
        Fraction(float(p)) * Fraction(float(q)) - Fraction(float(p * q)) for p, q in zip(a, b, strict=True)
    ]
    assert_same(ax.fma(x.ax[0], x.ax[1], -(a * b)), np.array([float(error) for error in exact], a.dtype))


@pytest.mark.parametrize("name", REAL_BOUNDS)
@given(x=samples(REAL))
def test_real_functions_on_any_layout(name, x):
    dtype = np.result_type(x.np, np.float32)
    assert_near(
        getattr(ax, name)(x.ax),
        getattr(np, name)(widened(x.np.astype(dtype))).astype(dtype),
        REAL_BOUNDS[name],
    )


def complex_sample(dtype):
    values = np.empty(4000, dtype)
    values.real, values.imag = (wide_sample(np.finfo(dtype).dtype, seed)[:4000] for seed in (0, 1))
    return values[np.isfinite(values)]


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("name", [*REAL_BOUNDS, "abs", "reciprocal", "sign", "sqrt"])
def test_complex_error_bounds(name, dtype):
    z = np.concatenate([complex_sample(dtype), special_values(dtype)])
    z = z[np.isfinite(z) & (z != 0)]
    exact = getattr(np, name)(widened(z))
    if name == "log1p":  # NumPy adds the 1 first.
        small = widened(z[np.abs(z) < 0.1])
        exact[np.abs(z) < 0.1] = -sum((-small) ** k / k for k in range(24, 0, -1))
    expected = exact.astype(np.finfo(dtype).dtype if name == "abs" else dtype)
    usable = np.isfinite(expected)
    assert_near(getattr(ax, name)(z[usable]), expected[usable], COMPLEX_BOUND)


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("name", sorted({*REAL_BOUNDS, "sqrt"} - {"expm1", "log1p", "log2", "log10"}))
def test_complex_special_values_and_branch_cuts(name, dtype):
    parts = [0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 2.0, -2.0, np.inf, -np.inf, np.nan]
    z = np.array([complex(a, b) for a in parts for b in parts], dtype)
    actual, expected = np.asarray(getattr(ax, name)(z)), getattr(np, name)(z)
    for part in (np.real, np.imag):
        # Annex G leaves some signs open when the other part is NaN, or the argument is not finite.
        sign_is_open = np.isnan(expected) | np.isnan(z) | (np.isinf(z.real) & np.isinf(z.imag))
        ours, theirs = (np.where(sign_is_open, np.abs(part(w)), part(w)) for w in (actual, expected))
        np.testing.assert_allclose(ours, theirs, rtol=COMPLEX_BOUND * np.finfo(dtype).eps)
        np.testing.assert_array_equal(np.signbit(ours)[theirs == 0], np.signbit(theirs)[theirs == 0])


@pytest.mark.parametrize("name", ["multiply", "divide", "pow"])
@given(data=st.data())
def test_complex_arithmetic(name, data):
    a = data.draw(samples(COMPLEX, flavours=["plain"]))
    b = data.draw(samples(FLOATS + COMPLEX, data.draw(broadcastable(a.np.shape)), ["plain"]))
    expected = getattr(np, name)(widened(a.np), b.np).astype(np.result_type(a.np, b.np))
    condition = 1 + np.abs(b.np * np.log(a.np)) if name == "pow" else 1
    assert_near(getattr(ax, name)(a.ax, b.ax), expected, 4, np.abs(expected) * condition)


@given(st.data())
def test_integer_powers(data):
    a = data.draw(samples(INTEGERS[:7]))
    b = data.draw(samples(INTEGERS[:7], a.np.shape))
    assert_agrees(lambda: a.ax**b.ax, lambda: a.np**b.np)


@pytest.mark.parametrize("exponent", [0, 1, 2, 3, 4, -1, 0.5, -0.5, 7])
def test_powers_by_plain_numbers(exponent):
    x = wide_sample("float64")
    exact = np.pow(widened(x), np.full(x.shape, exponent, np.longdouble))
    assert_within_ulps(ax.asarray(x) ** exponent, exact, BINARY_BOUNDS["pow"])


@given(samples(), st.sampled_from(ALL))
def test_astype(x, dtype):
    kind = np.dtype(dtype).kind
    if x.np.dtype.kind == "c" and kind not in "cb":
        with pytest.raises(TypeError, match="imaginary"):
            ax.astype(x.ax, dtype)
    elif x.np.dtype.kind == "f" and kind in "iu":
        limits = np.iinfo(dtype)
        assert_same(
            x.ax.astype(dtype), np.clip(np.nan_to_num(widened(x.np)), limits.min, limits.max).astype(dtype)
        )
    else:
        assert_same(ax.astype(x.ax, dtype), x.np.astype(dtype))


@given(st.data())
def test_where_and_clip(data):
    x = data.draw(samples(REAL))
    low, high = (data.draw(samples(REAL, data.draw(broadcastable(x.np.shape)))) for _ in range(2))
    assert_same(ax.where(x.ax, low.ax, high.ax), np.where(x.np, low.np, high.np))
    assert_same(ax.clip(x.ax, low.ax, high.ax), np.clip(x.np, low.np, high.np), signed_zeros=False)
    assert_same(ax.clip(x.ax, max=3), np.clip(x.np, max=3), signed_zeros=False)


ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "and_", "or_", "xor", "lshift", "rshift"]
NUMBER_CHOICES = [True, 0, 3, -2, 200, 2**40, 0.1, -2.5, np.float32(0.1), np.float64(0.1), np.int16(300)]


@pytest.mark.parametrize("name", [*ARITHMETIC, "eq", "ne", "lt", "le", "gt", "ge"])
@given(x=samples(REAL, flavours=["plain"]), number=st.sampled_from(NUMBER_CHOICES))
def test_operators_with_numbers(name, x, number):
    apply = getattr(operator, name)
    assert_agrees(lambda: apply(x.ax, number), lambda: apply(x.np, number))
    assert_agrees(lambda: apply(number, x.ax), lambda: apply(number, x.np))
    assert_agrees(lambda: apply(x.np, x.ax), lambda: apply(x.np, x.np))


@pytest.mark.parametrize("name", ARITHMETIC)
@given(data=st.data())
def test_in_place_operators(name, data):
    a = data.draw(samples(REAL, flavours=["plain"]))
    b = data.draw(samples(REAL, data.draw(broadcastable(a.np.shape)), ["plain"]))
    apply = getattr(operator, "i" + name.rstrip("_"))
    target = a.ax
    assert_agrees(lambda: (apply(target, b.ax), target), lambda: (apply(a.np.copy(), b.np),) * 2)


@pytest.mark.parametrize("name", ["abs", "invert", "neg", "pos"])
@given(x=samples(NUMBERS))
def test_unary_operators(name, x):
    assert_agrees(lambda: getattr(operator, name)(x.ax), lambda: getattr(operator, name)(x.np))
