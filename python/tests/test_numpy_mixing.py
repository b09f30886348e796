"""Ambidex arrays in NumPy's operators and functions, and masked arrays in Ambidex's."""

import operator

import numpy as np
import pytest

import ambidex as ax
from support import ALL, assert_same, special_values

ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul"]
BITWISE = ["and", "or", "xor", "lshift", "rshift"]
COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]


def operands(name):
    dtype = np.int64 if name in BITWISE else np.float64
    return np.array([[8, 4], [2, 16]], dtype), np.array([[1, 2], [2, 1]], dtype)


@pytest.mark.parametrize("name", ARITHMETIC + BITWISE)
@pytest.mark.parametrize("kind", [np.ndarray, np.recarray])
def test_an_in_place_operator_writes_the_numpy_array(name, kind):
    a, b = operands(name)
    expected = getattr(operator, f"__{name}__")(a, b)
    target = a.view(kind)
    assert getattr(operator, f"__i{name}__")(target, ax.asarray(b)) is target
    np.testing.assert_array_equal(a, expected, strict=True)


def test_a_function_updates_its_callers_numpy_array():
    def add_ones(a):
        a += ax.ones(3)
        a[1:] *= ax.sum(ax.ones(2000))

    a = np.zeros(3)
    add_ones(a)
    assert a.tolist() == [1, 2000, 2000]
    counts = np.zeros(3, int)
    with pytest.raises(TypeError, match="cast"):
        counts += ax.ones(3)


@pytest.mark.parametrize("name", ARITHMETIC + BITWISE + COMPARISONS)
def test_other_operators_give_ambidex_arrays(name):
    a, b = operands(name)
    function = getattr(operator, f"__{name}__")
    assert_same(function(a, ax.asarray(b)), function(a, b))
    assert_same(function(ax.asarray(a), b), function(a, b))
    if name != "matmul":
        assert_same(function(a[0, 0], ax.asarray(b)), function(a[0, 0], b))


@pytest.mark.parametrize("dtype", ALL)
def test_a_numpy_scalar_keeps_its_type_and_value(dtype):
    for scalar in special_values(dtype):
        assert_same(ax.where(True, scalar, ax.zeros(2, dtype=ax.bool)), np.full(2, scalar))


def test_operators_and_functions_are_told_apart_at_one_call_site():
    a, x = np.ones(3), ax.ones(3)
    assert hasattr(type(x), "__array_ufunc__")
    results = [function(a, x) for function in [np.add, operator.add, np.add, np.add, operator.add] * 2]
    assert [type(each) for each in results] == [np.ndarray, ax.Array, np.ndarray, np.ndarray, ax.Array] * 2
    total = np.float64(1)
    total += x
    assert_same(total, np.full(3, 2.0))


@pytest.mark.parametrize(
    "call",
    [
        np.sin,
        np.modf,
        np.sum,
        np.max,
        np.mean,
        np.cumsum,
        np.add.accumulate,
        lambda x: np.add(x, x),
        lambda x: np.add(np.ones(3), x),
        lambda x: np.multiply(np.float32(2), x),
        lambda x: np.less(np.ones(3), x),
        lambda x: np.matmul(np.eye(3), x),
        lambda x: np.multiply.outer(np.ones(2), x),
        lambda x: np.sqrt(x[1]),
        lambda x: np.sum(np.ones(3), where=x > 0),
        lambda x: np.concatenate([x, x]),
        lambda x: np.add(np.ma.masked_array([1, 2, 3], [0, 1, 0]), x),
    ],
)
def test_numpys_functions_give_numpys_types(call):
    values = np.arange(3.0)
    actual, expected = call(ax.asarray(values)), call(values)
    assert type(actual) is type(expected)
    np.testing.assert_array_equal(actual, expected, strict=True)


def test_out_writes_a_numpy_array_and_refuses_ours():
    x, out = ax.arange(3.0), np.zeros(3)
    assert np.add(out, x, out=out) is out
    assert np.multiply(x, 10, out, where=x > 1) is out
    np.add.at(out, ax.asarray([0, 0]), x[1:])
    assert out.tolist() == [3, 1, 20]
    for write in [lambda: np.add(out, 1, out=x), lambda: np.add.at(x, [0], 1)]:
        with pytest.raises(TypeError, match="cannot write"):
            write()
    assert x.tolist() == [0, 1, 2]


def test_a_class_of_higher_priority_keeps_its_operators():
    class Measured(np.ndarray):
        __array_priority__ = 1000

    assert type(np.ones(2).view(Measured) + ax.ones(2)) is Measured


class HoldsMasked:
    """As a variable of netCDF4 does."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values


@pytest.mark.parametrize(
    "use",
    [
        ax.mean,
        ax.asarray,
        ax.from_dlpack,
        ax.fft.fft,
        lambda m: ax.asarray(m, copy=False),
        lambda m: ax.asarray(m, dtype=ax.float32),
        lambda m: ax.asarray([m, m]),
        lambda m: ax.asarray([([0.0, 0.0], m)]),
        lambda m: ax.asarray(HoldsMasked(m)),
        lambda m: ax.stack([m, m]),
        lambda m: ax.ones(2) + m,
        lambda m: operator.iadd(ax.ones(2), m),
        lambda m: operator.setitem(ax.ones(2), ..., m),
        lambda m: ax.ones(2)[m > 0],
        lambda m: ax.full(2, m[1]),
        lambda m: ax.arange(m[1]),
        lambda m: ax.linalg.solve(ax.eye(2), m),
        lambda m: ax.random.default_rng(0).normal(m),
    ],
)
def test_a_mask_is_never_dropped(use):
    with pytest.raises(TypeError, match="mask"):
        use(np.ma.masked_array([1.0, 99.0], [0, 1]))
    use(np.ma.masked_array([1.0, 99.0], [0, 0]))


def test_a_masked_array_keeps_its_mask_under_its_own_operators():
    m = np.ma.masked_array([1.0, 99.0], [0, 1])
    m += ax.ones(2)
    assert m.tolist() == [2, None]
    assert (m * ax.full(2, 3.0)).tolist() == [6, None]
