"""Random numbers, Fourier transforms and convolution, beside NumPy and SciPy."""

import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.signal
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

import ambidex as ax
from support import COMPLEX, FLOATS, assert_near, assert_same, random_values, samples

METHODS = ["direct", "unrolled", "fft", "auto"]


def assert_close(actual, expected, epsilons=32):
    assert_near(actual, expected, epsilons, np.abs(expected).max(initial=0))


@pytest.mark.parametrize(
    ("name", "parameters", "distribution"),
    [
        ("random", {}, scipy.stats.uniform()),
        ("uniform", {"low": -1, "high": 3, "dtype": ax.float32}, scipy.stats.uniform(-1, 4)),
        ("standard_normal", {}, scipy.stats.norm()),
        ("normal", {"loc": 5, "scale": 0.1}, scipy.stats.norm(5, 0.1)),
        ("exponential", {"scale": 4}, scipy.stats.expon(scale=4)),
        ("gamma", {"shape": 0.4, "scale": 3}, scipy.stats.gamma(0.4, scale=3)),
        ("integers", {"low": 7}, scipy.stats.randint(0, 7)),
        ("poisson", {"lam": 30}, scipy.stats.poisson(30)),
        ("binomial", {"n": 200, "p": 0.7}, scipy.stats.binom(200, 0.7)),
    ],
)
def test_draws_follow_their_distributions(name, parameters, distribution):
    sample = np.asarray(getattr(ax.random.default_rng(1), name)(size=100_000, **parameters))
    levels = distribution.cdf(sample)
    if sample.dtype.kind == "i":  # Spreads each count evenly over its step of the distribution function.
        levels -= distribution.pmf(sample) * np.random.default_rng(0).random(sample.size)
    assert scipy.stats.kstest(levels, "uniform").pvalue > 1e-4


def test_a_generator_takes_numpys_arguments():
    random = ax.random.default_rng(0)
    assert random.bits(2).tolist() == [0x6627E8D5, 0xE169C58D]
    assert random.random().shape == ()
    assert random.normal([[0], [9]], ax.ones(3)).shape == (2, 3)
    assert random.integers(2**64, size=3, dtype=ax.uint64).dtype == ax.uint64
    assert random.integers(2, size=3, dtype=bool).dtype == ax.bool
    assert sorted(random.permutation([[3, 1, 2]], axis=1)[0].tolist()) == [1, 2, 3]
    assert sorted(random.permutation(4).tolist()) == [0, 1, 2, 3]
    assert ax.random.default_rng(random) is random
    assert ax.random.default_rng().seed != ax.random.default_rng().seed
    with pytest.raises(ValueError, match="seed is -1"):
        ax.random.default_rng(-1)
    with pytest.raises(ValueError, match=r"probability is 1\.5"):
        random.binomial(3, [0.5, 1.5])


def test_a_stream_survives_pickling_and_threads():
    random = ax.random.Generator(5, offset=10)
    expected = np.asarray(pickle.loads(pickle.dumps(random)).random(64 * 2000))
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda _: np.asarray(random.random(2000)), range(64)))
    assert np.array_equal(np.sort(np.concatenate(parts)), np.sort(expected))


def test_the_fft_extension_is_whole():
    strict = pytest.importorskip("array_api_strict")
    assert set(ax.fft.__all__) == set(strict.fft.__all__)
    for name in ax.fft.__all__:
        ours, theirs = (
            inspect.signature(getattr(module, name)).parameters for module in (ax.fft, strict.fft)
        )
        assert list(ours) == list(theirs)


@pytest.mark.parametrize(
    "name", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft", "fftn", "ifftn", "rfftn", "irfftn"]
)
@given(data=st.data())
def test_transforms_match_numpy(name, data):
    dtypes = [*FLOATS, "int16", *([] if name.startswith(("r", "ih")) else COMPLEX)]
    x = data.draw(samples(dtypes, flavours=["plain"], min_dims=1, min_side=2))
    axes = data.draw(st.lists(st.integers(-x.np.ndim, -1), min_size=1, unique=True))
    lengths = data.draw(st.none() | st.tuples(*[st.integers(1, 12)] * len(axes)))
    norm = data.draw(st.sampled_from(["backward", "ortho", "forward"]))
    where = (lengths, axes) if name.endswith("n") else (lengths and lengths[0], axes[0])
    expected = getattr(np.fft, name)(x.np, *where, norm)
    # The error is relative to the whole input, which may be far larger than the terms that are kept.
    scale = max(np.abs(expected).max(), np.abs(x.np).max())
    assert_near(getattr(ax.fft, name)(x.ax, *where, norm), expected, 32, scale)


def test_frequencies_and_shifts_match_numpy():
    x = np.arange(20).reshape(4, 5)
    for axes in (None, 1, (0, 1)):
        assert_same(ax.fft.fftshift(x, axes), np.fft.fftshift(x, axes))
        assert_same(ax.fft.ifftshift(x, axes), np.fft.ifftshift(x, axes))
    assert_close(ax.fft.fftfreq(9, 0.1), np.fft.fftfreq(9, 0.1), 2)
    assert_close(ax.fft.rfftfreq(8, d=0.1), np.fft.rfftfreq(8, 0.1), 2)
    with pytest.raises(ValueError, match="norm is 'unit'"):
        ax.fft.fft(x, norm="unit")


@pytest.mark.parametrize("name", ["convolve", "correlate"])
@given(data=st.data())
def test_convolutions_match_scipy(name, data):
    rank = data.draw(st.integers(1, 2))
    shapes = st.tuples(*[st.integers(1, 40)] * rank)
    dtype = data.draw(st.sampled_from(FLOATS + COMPLEX))
    x1, x2 = (data.draw(samples([dtype], data.draw(shapes), ["plain"])) for _ in range(2))
    nested = len({a > b for a, b in zip(x1.np.shape, x2.np.shape, strict=True) if a != b}) < 2
    mode = data.draw(st.sampled_from(["full", "same", "valid"][: 2 + nested]))
    expected = getattr(scipy.signal, name)(x1.np.astype(complex), x2.np.astype(complex), mode, "fft")
    expected = (expected if dtype in COMPLEX else expected.real).astype(dtype)
    for method in METHODS:
        actual = getattr(ax.signal, name)(x1.ax, x2.ax, mode, method)
        assert_near(actual, expected, 16, np.linalg.norm(x1.np) * np.linalg.norm(x2.np))


@pytest.mark.parametrize("method", METHODS)
def test_layer_gradients_match_finite_differences(method):
    options = {"stride": (1, 2), "padding": 1, "method": method}
    shapes = [(2, 3, 9, 12), (4, 3, 3, 2)]
    x, w, dx, dw = (random_values(seed, shape, "float64", "plain") for seed, shape in enumerate(shapes * 2))

    def loss(x, w):
        hidden = ax.signal.max_pool2d(ax.signal.conv2d(x, w, **options), 2, 1)
        return float(ax.sum(ax.signal.mean_pool2d(hidden, (2, 3)) ** 2)) / 2

    features = ax.signal.conv2d(x, w, **options)
    hidden = ax.signal.max_pool2d(features, 2, 1)
    back = ax.signal.mean_pool2d_gradient(ax.signal.mean_pool2d(hidden, (2, 3)), hidden.shape, (2, 3))
    back = ax.signal.max_pool2d_gradient(back, features, 2, 1)
    slopes = (
        ax.sum(ax.signal.conv2d_input_gradient(back, w, x.shape, **options) * dx),
        ax.sum(ax.signal.conv2d_weight_gradient(back, x, w.shape, **options) * dw),
    )
    h = 1e-6
    assert float(slopes[0]) == pytest.approx((loss(x + h * dx, w) - loss(x - h * dx, w)) / (2 * h), rel=1e-6)
    assert float(slopes[1]) == pytest.approx((loss(x, w + h * dw) - loss(x, w - h * dw)) / (2 * h), rel=1e-6)


def test_borrowed_memory_is_read_and_left_alone():
    values = random_values(0, (2, 1, 40, 40), "complex128", "plain")
    before = values.copy()
    x = ax.asarray(values, copy=False)
    assert_close(ax.fft.irfft(x), np.fft.irfft(before))
    for method in METHODS:
        assert_close(ax.signal.conv2d(x, x, method=method), np.array(ax.signal.conv2d(before, before)))
    assert np.array_equal(values, before)


def test_bad_options_are_named():
    with pytest.raises(ValueError, match="mode is 'wrap'"):
        ax.signal.convolve([1], [1], "wrap")
    with pytest.raises(ValueError, match="method is 'winograd'"):
        ax.signal.convolve([1], [1], method="winograd")
    with pytest.raises(ValueError, match=r"window: \(1, 2, 3\)"):
        ax.signal.max_pool2d(ax.ones((4, 4)), (1, 2, 3))
    with pytest.raises(ax.linalg.NotFinite):
        ax.signal.convolve([1, np.nan], [1], method="fft")
