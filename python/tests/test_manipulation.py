"""Creation, manipulation and products against NumPy."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ambidex as ax
from support import (
    ALL,
    assert_agrees,
    assert_near,
    assert_same,
    broadcastable,
    one_axis,
    samples,
    shapes,
    some_axes,
)


def check(name, x, *arguments, **options):
    assert_agrees(
        lambda: getattr(ax, name)(x.ax, *arguments, **options),
        lambda: getattr(np, name)(x.np, *arguments, **options),
    )


def check_creation(name, *arguments, **options):
    assert_agrees(
        lambda: getattr(ax, name)(*arguments, **options), lambda: getattr(np, name)(*arguments, **options)
    )


@given(shapes(), st.none() | st.sampled_from(ALL), st.sampled_from([True, 3, 2.0, np.float32(4)]))
def test_constant_arrays(shape, dtype, value):
    check_creation("zeros", shape, dtype=dtype)
    check_creation("ones", shape, dtype=dtype)
    check_creation("full", shape, value, dtype=dtype)
    assert_same(ax.zeros_like(ax.empty(shape, dtype=dtype)), np.zeros(shape, dtype))


@given(samples(), st.none() | st.sampled_from(ALL))
def test_arrays_like_others(x, dtype):
    check("zeros_like", x, dtype=dtype)
    check("ones_like", x, dtype=dtype)
    check("full_like", x, 7, dtype=dtype)
    assert_same(ax.ones_like(ax.empty_like(x.ax, dtype=dtype)), np.ones_like(x.np, dtype))


@given(
    st.integers(-2000, 2000),
    st.integers(-2000, 2000),
    st.integers(-9, 9).filter(bool),
    st.sampled_from([1, 0.25]),
)
def test_arange(start, stop, step, unit):
    check_creation("arange", stop * unit)
    check_creation("arange", start * unit, stop * unit, step * unit)
    check_creation("arange", start, stop, step, dtype="float32")


@given(st.floats(-9, 9), st.floats(-9, 9) | st.just(2j), st.sampled_from([0, 1, 2, 7, 3000]), st.booleans())
def test_linspace(start, stop, count, endpoint):
    assert_near(
        ax.linspace(start, stop, count, endpoint=endpoint), np.linspace(start, stop, count, endpoint), 2, 9
    )


@given(st.integers(0, 50), st.none() | st.integers(0, 50), st.integers(-60, 60), st.sampled_from(ALL))
def test_eye(rows, columns, k, dtype):
    check_creation("eye", rows, columns, k=k, dtype=dtype)


@given(samples(min_dims=2), st.integers(-6, 6))
def test_triangles(x, k):
    check("tril", x, k=k)
    check("triu", x, k=k)


@given(
    st.lists(st.integers(0, 12).flatmap(lambda n: samples(shape=(n,))), max_size=3),
    st.sampled_from(["xy", "ij"]),
)
def test_meshgrid(vectors, indexing):
    assert_same(
        ax.meshgrid(*(v.ax for v in vectors), indexing=indexing),
        np.meshgrid(*(v.np for v in vectors), indexing=indexing),
    )


@given(st.data())
def test_views(data):
    x = data.draw(samples())
    order = data.draw(st.permutations(range(x.np.ndim)))
    moved = data.draw(st.integers(0, x.np.ndim))
    check("permute_dims", x, order)
    check("moveaxis", x, order[:moved], order[::-1][:moved])
    check("matrix_transpose", x)
    check("flip", x, axis=data.draw(some_axes(x)))
    check("squeeze", x, axis=data.draw(some_axes(x)))
    check("expand_dims", x, axis=data.draw(st.integers(-5, 5)))
    check("reshape", x, tuple(x.np.shape[axis] for axis in order))
    check("reshape", x, (-1, data.draw(st.integers(1, 5))))
    if x.np.ndim > 0 and x.np.size < 1000:
        check("unstack", x, axis=data.draw(one_axis(x)))


@given(st.data())
def test_broadcasting(data):
    shape = data.draw(shapes())
    a, b = (data.draw(samples(shape=data.draw(broadcastable(shape)))) for _ in range(2))
    check("broadcast_to", a, shape)
    check("broadcast_to", a, b.np.shape)
    assert_same(ax.broadcast_arrays(a.ax, b.ax), np.broadcast_arrays(a.np, b.np))


@given(st.data())
def test_concat_and_stack(data):
    first = data.draw(samples(min_dims=1))
    axis = data.draw(one_axis(first))
    other_shape = list(first.np.shape)
    other_shape[axis] = data.draw(st.sampled_from([0, 2, other_shape[axis]]))
    parts = data.draw(st.permutations([first, data.draw(samples(shape=tuple(other_shape))), first]))
    ours, theirs = [part.ax for part in parts], [part.np for part in parts]
    for name, along in [("concat", axis), ("concat", None), ("concat", 0), ("stack", axis), ("stack", -1)]:
        assert_agrees(
            partial(getattr(ax, name), ours, axis=along), partial(getattr(np, name), theirs, axis=along)
        )


@given(st.data())
def test_roll_repeat_and_tile(data):
    x = data.draw(samples(min_dims=1))
    axis = data.draw(one_axis(x))
    shift = data.draw(st.integers(-9, 9))
    check("roll", x, shift, axis=data.draw(st.sampled_from([None, axis, (0, axis)])))
    check("roll", x, (shift, 2), axis=(0, axis))
    check("repeat", x, data.draw(st.integers(0, 3)), axis=data.draw(st.sampled_from([None, axis])))
    check("repeat", x, np.arange(x.np.shape[axis]) * shift % 3, axis=axis)
    check("tile", x, tuple(data.draw(st.lists(st.integers(0, 3), max_size=3))))


@given(st.data(), st.lists(st.sampled_from([0, 1, 3, 40]), min_size=3, max_size=3))
def test_products(data, extents):
    rows, inner, columns = extents
    left = data.draw(st.sampled_from([(inner,), (rows, inner), (2, 1, rows, inner)]))
    right = data.draw(st.sampled_from([(inner,), (inner, columns), (3, inner, columns)]))
    a, b = (data.draw(samples(shape=shape, flavours=["whole"])) for shape in (left, right))
    agree = partial(assert_agrees, compare=partial(assert_same, signed_zeros=False))
    agree(lambda: a.ax @ b.ax, lambda: a.np @ b.np)
    agree(lambda: ax.matmul(b.ax, a.ax), lambda: np.matmul(b.np, a.np))
    agree(lambda: ax.vecdot(a.ax, b.ax), lambda: np.vecdot(a.np, b.np))
    for axes in [1, ([-1], [max(-2, -len(right))]), (0, 0)]:
        agree(partial(ax.tensordot, a.ax, b.ax, axes=axes), partial(np.tensordot, a.np, b.np, axes=axes))


@pytest.mark.parametrize("axes", [0, 2, ([2, 0], [1, 2])])
def test_tensordot_over_several_axes(axes):
    a, b = np.arange(24.0).reshape(2, 3, 4), np.arange(24.0).reshape(3, 4, 2)
    assert_same(ax.tensordot(a, b, axes=axes), np.tensordot(a, b, axes=axes))
