"""Reading and writing by index, and NumPy's aliasing."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import ambidex as ax
from support import (
    COMPLEX,
    FLOATS,
    INTEGERS,
    assert_agrees,
    assert_same,
    broadcastable,
    one_axis,
    random_values,
    samples,
)


def basic_keys(shape):
    return hnp.basic_indices(shape, allow_newaxis=True)


@st.composite
def mixed_keys(draw, shape):
    """Slices, integers, index arrays and masks, which may be out of range."""
    random = np.random.default_rng(draw(st.integers(0, 999)))
    picked = draw(st.sampled_from([(), (3,), (2, 3), (1500,)]))
    key = []
    for extent in shape[: draw(st.integers(0, len(shape)))]:
        positions = random.integers(-extent, max(extent, 1), picked)
        key.append(
            draw(
                st.slices(extent)
                | st.integers(-1, 2)
                | st.sampled_from([positions, positions.tolist(), random.random(extent) < 0.5])
            )
        )
    return tuple(key)


def keys(shape):
    masks = st.integers(0, len(shape)).map(lambda rank: random_values(rank, shape[:rank], "bool", "plain"))
    return basic_keys(shape) | mixed_keys(shape) | masks


@given(st.data())
def test_reading(data):
    x = data.draw(samples())
    for _ in range(4):
        key = data.draw(keys(x.np.shape))
        assert_agrees(lambda key=key: x.ax[key], lambda key=key: x.np[key])


def selected_shape(values, key):
    try:
        return np.shape(values[key])
    except IndexError:
        return ()


@given(st.data())
def test_writing(data):
    x = data.draw(samples())
    ours, theirs = x.ax, x.np.copy()
    for _ in range(4):
        key = data.draw(keys(x.np.shape))
        value = data.draw(samples([x.np.dtype.name], data.draw(broadcastable(selected_shape(theirs, key)))))
        assert_agrees(
            lambda k=key, v=value: ours.__setitem__(k, v.ax),
            lambda k=key, v=value: theirs.__setitem__(k, v.np),
            lambda *_: None,
        )
        assert_same(ours, theirs)


@given(st.data())
def test_scatter_add(data):
    x = data.draw(samples(INTEGERS + FLOATS + COMPLEX, flavours=["whole"], min_dims=1, min_side=1))
    key = data.draw(basic_keys(x.np.shape) | hnp.integer_array_indices(x.np.shape))
    values = data.draw(samples([x.np.dtype.name], np.shape(x.np[key]), ["whole"]))
    ours, theirs = x.ax, x.np.copy()
    ax.scatter_add(ours, key, values.ax)
    np.add.at(theirs, key, values.np)
    assert_same(ours, theirs)


@given(st.data())
def test_take(data):
    x = data.draw(samples(min_dims=1, min_side=1))
    axis = data.draw(one_axis(x))
    extent = x.np.shape[axis]
    random = np.random.default_rng(extent)
    indices = random.integers(
        -extent, extent + data.draw(st.integers(0, 1)), data.draw(st.sampled_from([(), (0,), (7,), (2, 3)]))
    )
    assert_agrees(lambda: ax.take(x.ax, indices, axis=axis), lambda: np.take(x.np, indices, axis=axis))
    shape = [data.draw(st.sampled_from([1, side])) for side in x.np.shape]
    shape[axis] = data.draw(st.integers(0, 4))
    along = random.integers(-extent, extent, shape)
    assert_same(ax.take_along_axis(x.ax, along, axis=axis), np.take_along_axis(x.np, along, axis=axis))


def draw_view(data, shape):
    """A function of a namespace and an array."""
    key = data.draw(basic_keys(shape))
    key = key if isinstance(key, tuple) else (key,)
    order = data.draw(st.permutations(range(len(shape))))
    return data.draw(
        st.sampled_from(
            [
                lambda xp, x: x[key if ... in key else (*key, ...)],
                lambda xp, x: xp.permute_dims(x, order),
                lambda xp, x: xp.flip(x[None], axis=-1),
                lambda xp, x: xp.reshape(x, (-1,)),
                lambda xp, x: xp.reshape(x, shape[::-1]),
            ]
        )
    )


@given(
    st.data(),
    st.sampled_from([(), (12,), (4, 6), (2, 3, 4), (40, 60)]),
    st.sampled_from(["dense", "column-major", "borrowed"]),
)
def test_a_family_of_views_behaves_as_in_numpy(data, shape, start):
    values = random_values(0, shape, "int64", "plain")
    memory = values.copy()
    root = (
        ax.from_dlpack(memory)
        if start == "borrowed"
        else ax.asarray(memory.copy("F" if start == "column-major" else "C"))
    )
    family = [(root, values)]
    for step in range(8):
        ours, theirs = family[data.draw(st.integers(0, len(family) - 1))]
        action = data.draw(st.sampled_from(["view", "view", "add", "mirror", "set", "compute"]))
        if action == "view":
            cut = draw_view(data, theirs.shape)
            family.append((cut(ax, ours), cut(np, theirs)))
        elif action == "add":
            ours += step
            theirs += step
        elif action == "mirror":
            ours[...] = ax.flip(ours)
            theirs[...] = np.flip(theirs)
        elif action == "set":
            ours[ours % 3 == 0] = step
            theirs[theirs % 3 == 0] = step
        else:
            family.append((ours * 2, np.array(theirs * 2, order="C")))
    for ours, theirs in family:
        assert_same(ours, theirs)
    if start == "borrowed":
        np.testing.assert_array_equal(memory, values)


def test_writes_through_rows_reach_the_matrix():
    a = ax.zeros((2, 2))
    a[0][1] = 5
    row = a[0]
    row += 1
    for each in a:
        each *= 2
    assert a.tolist() == [[2, 12], [0, 0]]


@pytest.mark.parametrize("n", [3, 512])
def test_adding_a_transpose_in_place(n):
    values = np.arange(float(n * n)).reshape(n, n)
    a = ax.asarray(values)
    a += a.T
    assert_same(a, values + values.T)


def test_an_empty_list_serves_as_integers():
    assert (
        ax.arange(3)[[]].shape == ax.take(ax.arange(3), []).shape == ax.repeat(ax.arange(0), []).shape == (0,)
    )


def test_elements_swap():
    a = ax.arange(3)
    a[0], a[2] = a[2], a[0]
    assert a.tolist() == [2, 1, 0]


def test_a_long_chain_of_views_stays_cheap():
    a = ax.zeros(50_001)
    view = a
    for _ in range(50_000):
        view = view[1:]
    view[0] = 1
    assert int(ax.argmax(a)) == 50_000


def test_pending_work_keeps_the_values_that_it_was_given():
    a = ax.asarray(np.ones(5000))
    doubled = a * 2
    a[:10] = 7
    assert float(ax.sum(doubled)) == 10_000


@pytest.mark.parametrize(
    "make", [lambda: ax.broadcast_to(ax.ones(3), (2, 3))[0], lambda: ax.asarray([1j]).real]
)
def test_a_write_that_would_be_lost_is_refused(make):
    with pytest.raises(ValueError, match="read-only"):
        make()[0] = 5


@pytest.mark.parametrize("key", [1.5, "a", (..., ...), (0, 0), 3, -4, 2**70, [0.5], [True, False], [3]])
def test_bad_indices(key):
    with pytest.raises(IndexError):
        ax.arange(3)[key]


@pytest.mark.parametrize(
    ("shape", "mask_shape", "result_shape"),
    [((1,), (0,), (0,)), ((3, 4), (0,), (0, 4)), ((3, 4), (3, 0), (0,)), ((50, 60, 2), (0, 0), (0, 2))],
)
def test_a_mask_with_an_extent_of_zero_selects_nothing(shape, mask_shape, result_shape):
    x, mask = ax.ones(shape), ax.zeros(mask_shape, dtype=ax.bool)
    assert x[mask].shape == x[::-1][mask].shape == result_shape
    x[mask] = 5
    x[::-1][mask] += 5
    assert bool(ax.all(x == 1))
