"""A real client, unchanged: scikit-learn computes with our arrays, and gets NumPy's answers."""

import numpy as np
import pytest

import ambidex as ax
from support import FLOATS, assert_near, random_values

sklearn = pytest.importorskip("sklearn")
decomposition = pytest.importorskip("sklearn.decomposition")
linear_model = pytest.importorskip("sklearn.linear_model")
metrics = pytest.importorskip("sklearn.metrics")
preprocessing = pytest.importorskip("sklearn.preprocessing")

CLIENTS = {
    "StandardScaler": lambda x, y: preprocessing.StandardScaler().fit(x).transform(y),
    "MinMaxScaler": lambda x, y: preprocessing.MinMaxScaler().fit(x).transform(y),
    "MaxAbsScaler": lambda x, y: preprocessing.MaxAbsScaler().fit(x).transform(y),
    "rbf_kernel": lambda x, y: metrics.pairwise.rbf_kernel(x, y, gamma=0.01),
    "rbf_kernel with itself": lambda x, y: metrics.pairwise.rbf_kernel(x, gamma=0.01),
    "polynomial_kernel": metrics.pairwise.polynomial_kernel,
    "euclidean_distances": metrics.pairwise.euclidean_distances,
}


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", CLIENTS)
def test_scikit_learn_gives_numpys_answers(name, dtype):
    x, y = (random_values(seed, (rows, 12), dtype, "plain") for seed, rows in [(0, 300), (1, 200)])
    expected = CLIENTS[name](x, y)
    with sklearn.config_context(array_api_dispatch=True):
        actual = CLIENTS[name](ax.asarray(x), ax.asarray(y))
    assert_near(actual, expected, 32, np.abs(expected).max())


def graded_features(dtype):
    """Variances that are well apart, so that the principal axes are well determined."""
    return (random_values(0, (300, 6), dtype, "plain") * 1.5 ** np.arange(6)).astype(dtype)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("solver", ["full", "covariance_eigh", "randomized"])
def test_pca_gives_numpys_answers(solver, dtype):
    def fitted(x):
        pca = decomposition.PCA(3, svd_solver=solver, power_iteration_normalizer="QR", random_state=0).fit(x)
        return pca.transform(x), pca.components_, pca.explained_variance_, pca.score_samples(x)

    x = graded_features(dtype)
    with sklearn.config_context(array_api_dispatch=True):
        results = fitted(ax.asarray(x))
    for actual, expected in zip(results, fitted(x), strict=True):
        assert_near(actual, expected, 128, np.abs(expected).max())


@pytest.mark.parametrize("dtype", FLOATS)
def test_ridge_gives_numpys_answers(dtype):
    def fitted(x, y):
        ridge = linear_model.Ridge(alpha=0.5, solver="svd").fit(x, y)
        return ridge.coef_, ridge.predict(x)

    x = graded_features(dtype)
    y = x.sum(1) + random_values(1, (300,), dtype, "plain")
    with sklearn.config_context(array_api_dispatch=True):
        results = fitted(ax.asarray(x), ax.asarray(y))
    for actual, expected in zip(results, fitted(x, y), strict=True):
        assert_near(actual, expected, 128, np.abs(expected).max())
