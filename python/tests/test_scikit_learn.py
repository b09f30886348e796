"""A real client, unchanged: scikit-learn computes with our arrays, and gets NumPy's answers."""

import numpy as np
import pytest

import ambidex as ax
from support import FLOATS, assert_near, random_values

sklearn = pytest.importorskip("sklearn")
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
