"""Other libraries, unchanged, on our arrays. Each must do what it does on NumPy's."""

import os
import sys

import numpy
import pytest
from numpy.testing import assert_allclose

import ambidex.numpy as np
from processes import output_of


def alike(work):
    """`work` gets a module, a matrix and a vector."""
    random = numpy.random.default_rng(0)
    matrix, vector = random.standard_normal((400, 3)), random.standard_normal(400)
    ours, theirs = (
        work(module, module.array(matrix) * 2, module.array(vector) * 2) for module in (np, numpy)
    )
    for actual, expected in zip(ours, theirs, strict=True):
        assert_allclose(numpy.asarray(actual), numpy.asarray(expected), rtol=1e-9, atol=1e-12, strict=True)


def test_pandas():
    pd = pytest.importorskip("pandas")

    def work(np, matrix, vector):
        series, frame, mask = pd.Series(vector), pd.DataFrame(matrix, columns=list("abc")), vector > 0
        frame["d"] = vector
        frame.loc[mask, "a"] = 0
        changed = series.copy()
        changed.iloc[mask] = 7
        changed[~mask] = 8
        assert type(np.sqrt(abs(series))) is type(vector + series) is pd.Series
        picked = [
            series.iloc[mask],
            series[mask],
            series.loc[mask],
            frame[mask],
            frame.iloc[mask, 1],
            series.iloc[np.arange(3)],
        ]
        grouped = pd.DataFrame({"key": mask, "value": vector}).groupby("key").agg(np.sum)
        return [
            *picked,
            changed,
            grouped,
            series.where(mask, 0),
            series * vector,
            np.mean(frame, axis=0),
            frame.apply(np.exp),
            np.array(frame),
        ]

    alike(work)


def test_matplotlib():
    figures = pytest.importorskip("matplotlib.figure")

    def work(np, matrix, vector):
        figure = figures.Figure()
        axes = figure.subplots()
        y, x = np.mgrid[-1:1:12j, -1:1:12j]
        medians = [line.get_ydata() for line in axes.boxplot(matrix)["medians"]]
        counts = axes.hist(matrix)[0]
        streams = axes.streamplot(x, y, -y, x, density=0.3).lines.get_segments()
        lines = axes.plot(vector, matrix)
        axes.scatter(vector, vector, c=vector)
        axes.contourf(x, y, x * y)
        image = axes.imshow(matrix).get_array()
        figure.draw_without_rendering()
        return medians, counts, numpy.concatenate(streams), lines[2].get_ydata(), image

    alike(work)


def test_xarray():
    xr = pytest.importorskip("xarray")

    def work(np, matrix, vector):
        field = xr.DataArray(matrix, dims=("time", "site"), coords={"time": np.arange(400)})
        weights = xr.DataArray(vector, dims="time")
        assert type((field * 2).data) is np.ndarray
        assert "time" in repr(field)
        results = (
            field.mean("time"),
            field.std(),
            field.rolling(time=5).mean(),
            field.dot(weights),
            np.sin(field).sel(time=3),
        )
        return [
            result.values for result in (*results, field.where(field > 0).sum("site"), field.diff("time"))
        ]

    alike(work)


@pytest.mark.parametrize("library", ["scipy", "sklearn"])
def test_scipy_and_scikit_learn(library, monkeypatch):
    """In a process of their own, since the other tests switch on SciPy's array API mode."""
    pytest.importorskip(library)
    monkeypatch.delenv("SCIPY_ARRAY_API")
    output_of(
        f"import runpy; runpy.run_path({__file__!r})['check_{library}']()",
        PYTHONWARNINGS="error::UserWarning",
        PYTHONPATH=os.pathsep.join(sys.path),
    )


def check_scipy():
    from scipy import integrate, linalg, optimize, signal, sparse, special, stats
    from scipy.sparse.linalg import splu

    def work(np, matrix, vector):
        stiffness = sparse.diags_array([-1.0, 3.0, -1.0], offsets=[-1, 0, 1], shape=(400, 400), format="csc")
        return [
            signal.sosfilt(signal.butter(4, 0.2, output="sos"), vector),
            signal.sosfilt(np.array(signal.butter(4, 0.2, output="sos")), matrix, axis=0),
            signal.filtfilt(*signal.butter(3, 0.3), vector),
            signal.savgol_filter(vector, 7, 2),
            splu(stiffness).solve(vector),
            stiffness @ vector,
            vector @ stiffness,
            special.erf(matrix),
            linalg.lstsq(matrix, vector)[0],
            integrate.solve_ivp(lambda _, y: np.array([y[1], -np.sin(y[0])]), (0, 1), np.ones(2)).y,
            optimize.least_squares(lambda c: matrix @ c - vector, np.zeros(3), jac=lambda _: matrix).x,
            optimize.curve_fit(lambda x, a, b: a * np.exp(b * x), vector, np.exp(vector / 9))[0],
            optimize.minimize(
                lambda c: np.sum((c - 1) ** 2), np.zeros(2), jac=lambda c: 2 * (np.asarray(c) - 1)
            ).x,
            optimize.fsolve(lambda c: np.array([c[0] ** 2 - 4]), np.ones(1)),
            integrate.odeint(lambda y, _: -np.array(y), np.ones(2), np.linspace(0, 1, 3)),
            stats.norm.rvs(size=3, random_state=np.random.default_rng(1)),
        ]

    alike(work)


def check_sklearn():
    from sklearn.cluster import KMeans
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.svm import SVC

    def work(np, matrix, vector):
        return [
            KMeans(3, n_init=1, random_state=np.random.RandomState(0)).fit(matrix).cluster_centers_,
            SVC().fit(matrix, vector > 0).decision_function(matrix[:9]),
            RandomForestRegressor(3, random_state=0).fit(matrix, vector).predict(matrix[:9]),
        ]

    alike(work)


def test_numba():
    numba = pytest.importorskip("numba")

    def work(np, matrix, vector):
        @numba.njit
        def accumulate(rows, totals):
            largest = np.zeros(rows.shape[1], np.float64)
            for i in range(len(rows)):
                totals[i] += np.sum(rows[i])
                largest = np.maximum(largest, rows[i])
            return largest, totals

        return *accumulate(matrix, vector), vector

    alike(work)


def test_einops():
    einops = pytest.importorskip("einops")

    def work(np, matrix, vector):
        moved = einops.rearrange(matrix, "(a b) c -> c b a", a=20)
        assert type(moved) is np.ndarray
        return moved, einops.reduce(matrix, "a c -> c", "mean"), einops.repeat(vector, "a -> a 2")

    alike(work)
