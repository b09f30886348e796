"""Reductions, running totals and statistics against NumPy."""

from functools import partial

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import ambidex as ax
from support import (
    ALL,
    FLOATS,
    REAL,
    assert_agrees,
    assert_near,
    assert_same,
    one_axis,
    random_values,
    samples,
    some_axes,
    widened,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
assert_equal_values = partial(assert_same, signed_zeros=False)


def options_for(data, x):
    return {"axis": data.draw(some_axes(x)), "keepdims": data.draw(st.booleans())}


def accurately(function, values, *arguments, **options):
    """NumPy's result in its own type, computed in extended precision."""
    dtype = function(np.ones(2, values.dtype), *arguments).dtype
    return np.asarray(
        function(widened(values) if dtype.kind in "fc" else values, *arguments, **options)
    ).astype(dtype)


@pytest.mark.parametrize("name", ["all", "any", "count_nonzero", "max", "min", "nanmax", "nanmin"])
@given(data=st.data())
def test_exact_reductions(name, data):
    x = data.draw(samples(REAL if name.endswith(("max", "min")) else ALL))
    options = options_for(data, x)
    assert_agrees(
        lambda: getattr(ax, name)(x.ax, **options),
        lambda: getattr(np, name)(x.np, **options),
        assert_equal_values,
    )


@pytest.mark.parametrize("name", ["argmax", "argmin", "nanargmax", "nanargmin"])
@given(data=st.data())
def test_positions_of_extremes(name, data):
    x = data.draw(samples(REAL, flavours=["whole", "gaps"] if name.startswith("nan") else ["whole", "wild"]))
    options = {"axis": data.draw(st.none() | one_axis(x)), "keepdims": data.draw(st.booleans())}
    assert_agrees(lambda: getattr(ax, name)(x.ax, **options), lambda: getattr(np, name)(x.np, **options))


@pytest.mark.parametrize("shape", [(2**18,), (2**18 + 77,), (130, 2100)])
@pytest.mark.parametrize(("dtype", "flavour"), [("float32", "plain"), ("float64", "gaps"), ("int8", "whole")])
def test_positions_of_extremes_in_long_runs(shape, dtype, flavour):
    values = random_values(1, shape, dtype, flavour)
    for planted in (None, -1, -100):
        if planted:
            values[..., planted] = 99
        for axis in (None, -1):
            assert_same(ax.argmax(values, axis), np.argmax(values, axis))
            assert_same(ax.argmin(-ax.asarray(values).T.copy().T, axis), np.argmin(-values, axis))
        assert_same(ax.argmin(ax.asarray(values).T, 0, keepdims=True), np.argmin(values.T, 0, keepdims=True))


def test_an_infinite_extreme_is_not_mistaken_for_nan():
    assert int(ax.nanargmin(ax.asarray([np.nan, np.inf]))) == 1


@pytest.mark.parametrize("name", ["sum", "mean", "nansum", "nanmean"])
@given(data=st.data())
def test_sums(name, data):
    x = data.draw(samples(flavours=["plain", "gaps"]))
    options = options_for(data, x)
    function = getattr(np, name)
    scale = function(np.abs(widened(x.np)), **options)
    assert_near(getattr(ax, name)(x.ax, **options), accurately(function, x.np, **options), 8, scale)


@pytest.mark.parametrize("name", ["prod", "nanprod"])
@given(data=st.data())
def test_products(name, data):
    x = data.draw(samples(flavours=["plain", "gaps"]))
    if x.np.dtype.kind in "fc":
        x.np[...] = np.sign(x.np) * (1 + x.np / 1000)
    options = options_for(data, x)
    assert_near(
        getattr(ax, name)(x.ax, **options), accurately(getattr(np, name), x.np, **options), 2 * x.np.size
    )


@given(samples(REAL, flavours=["whole"]), st.sampled_from(["int8", "int64", "float32", "complex128", "bool"]))
def test_sums_in_a_chosen_type(x, dtype):
    assert_equal_values(ax.sum(x.ax, dtype=dtype), np.sum(x.np.astype(dtype), dtype=dtype))


@pytest.mark.parametrize("name", ["var", "std", "nanvar", "nanstd"])
@given(data=st.data(), correction=st.sampled_from([0, 1, 0.5]))
def test_spread(name, data, correction):
    x = data.draw(samples(flavours=["plain", "gaps"]))
    options = options_for(data, x)
    expected = accurately(getattr(np, name), x.np, ddof=correction, **options)
    assert_near(getattr(ax, name)(x.ax, correction=correction, **options), expected, 16, 1 + np.abs(expected))


def test_results_that_fit_their_type_are_right():
    assert float(ax.prod(ax.arange(400.0))) == 0
    assert not ax.any(ax.cumulative_prod(ax.arange(100_000.0)))
    assert float(ax.mean(ax.full(10**6, 1e33, dtype=ax.float32))) == pytest.approx(1e33, rel=8 * 2.0**-23)
    assert float(ax.std(ax.asarray([-3e-25, 3e-25], dtype=ax.float32))) == float(np.float32(3e-25))
    assert float(ax.std(ax.full(100_003, 0.1, dtype=ax.float32))) == 0
    assert float(ax.nanmean(ax.asarray([1e308, np.nan, 1e308]))) == 1e308


def test_variance_is_stable_far_from_zero():
    assert float(ax.var(1e9 + ax.asarray([4.0, 7.0, 13.0, 16.0] * 1000))) == 22.5
    assert np.isnan(float(ax.var(ax.asarray([1.0, 2.0]), correction=2)))


@pytest.mark.parametrize("name", ["cumulative_sum", "cumulative_prod"])
@given(data=st.data(), include_initial=st.booleans())
def test_running_totals(name, data, include_initial):
    x = data.draw(samples(flavours=["whole"], min_dims=1))
    if name == "cumulative_prod" and x.np.dtype.kind in "fc":
        x.np[...] = np.where(x.np.real < 0, -1, 1j if x.np.dtype.kind == "c" else 1)
    options = {"axis": data.draw(st.none() | one_axis(x)), "include_initial": include_initial}
    options["dtype"] = data.draw(st.sampled_from([None, x.np.dtype]))
    assert_agrees(
        lambda: getattr(ax, name)(x.ax, **options),
        lambda: getattr(np, name)(x.np, **options),
        assert_equal_values,
    )


@given(st.data(), st.integers(0, 3))
def test_diff(data, n):
    x = data.draw(samples(min_dims=1))
    axis = data.draw(one_axis(x))
    ends = data.draw(
        st.fixed_dictionaries({}, optional={"prepend": st.just(x.np), "append": st.just(np.int8(1))})
    )
    assume(n > 0 or not ends)  # NumPy then ignores the ends.
    assert_same(ax.diff(x.ax, axis=axis, n=n, **ends), np.diff(x.np, axis=axis, n=n, **ends))


@pytest.mark.parametrize("prefix", ["", "nan"])
@given(data=st.data(), q=st.floats(0, 1) | st.lists(st.floats(0, 1), min_size=1, max_size=3))
def test_quantiles(prefix, data, q):
    x = data.draw(samples(REAL, flavours=["whole", "gaps"], min_dims=1, min_side=1))
    options = options_for(data, x)
    assume(options["axis"] != ())
    dtype = x.np.dtype if x.np.dtype.kind == "f" else np.float64
    for name, arguments in [(prefix + "median", []), (prefix + "quantile", [q])]:
        expected = np.asarray(getattr(np, name)(x.np.astype(np.float64), *arguments, **options)).astype(dtype)
        assert_near(getattr(ax, name)(x.ax, *arguments, **options), expected, 4, 16)


def test_quantiles_at_the_edges():
    assert ax.quantile([-np.inf, 1, 2, np.inf, np.inf], [0, 0.1, 0.25, 0.9, 1]).tolist() == [
        -np.inf,
        -np.inf,
        1,
        np.inf,
        np.inf,
    ]
    assert float(ax.median([-1.7e308, 1.7e308])) == 0
    assert_same(ax.median(ax.zeros((0, 2)), axis=0), np.full(2, np.nan))
    with pytest.raises(ValueError, match="fraction 50"):
        ax.quantile([1, 2], 50)


@given(
    st.data(), st.sampled_from([1, 7, [-3, 0, 0, 1, 5], [0.5, 2.0]]), st.sampled_from([None, (-2, 3), (1, 1)])
)
def test_histogram(data, bins, span):
    x = data.draw(samples(["float64", "int32", "uint8"], flavours=["whole", "gaps"], min_dims=1))
    weights = data.draw(st.none() | samples(["float32", "int64"], x.np.shape, ["whole"]))
    assert_agrees(
        lambda: ax.histogram(x.ax, bins, span, weights=weights and weights.ax),
        lambda: np.histogram(x.np, bins, span, weights=weights and weights.np),
        assert_equal_values,
    )


@given(st.data(), st.integers(1, 6), st.sampled_from([None, -7.5]), st.sampled_from([None, 9]))
def test_interp(data, count, left, right):
    x = data.draw(samples(REAL, flavours=["whole", "wild"]))
    assume(count > 1 or not np.isnan(x.np).any())  # NumPy then turns NaN into the one value.
    points = np.sort(data.draw(samples(REAL, (count,), ["whole"])).np)
    values = data.draw(samples([*FLOATS, "int8", "complex128"], (count,), ["plain"]))
    assert_near(
        ax.interp(x.ax, points, values.ax, left, right),
        np.interp(x.np, points, values.np, left, right),
        4,
        16,
    )


def test_unordered_tables_are_refused():
    with pytest.raises(ValueError, match="3 at 1 is followed by 2"):
        ax.interp(0.5, [1, 3, 2], [0, 0, 0])
    with pytest.raises(ValueError, match="edges must ascend"):
        ax.histogram([1.0], [2, 1])
