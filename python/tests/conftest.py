"""AMBIDEX_TEST_EXAMPLES sets the number of examples for each property. They are the same on every run."""

import os

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import ambidex as ax

os.environ["SCIPY_ARRAY_API"] = "1"  # scikit-learn asks for it before SciPy is first imported.
pytest.register_assert_rewrite("processes", "support")

settings.register_profile(
    "seeded",
    max_examples=int(os.environ.get("AMBIDEX_TEST_EXAMPLES", "40")),
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _quiet_numpy():
    with np.errstate(all="ignore"):
        yield


@pytest.fixture
def gpu():
    """Pins the GPU. Without one the test is skipped, or fails under AMBIDEX_REQUIRE_GPU=1."""
    if not ax.gpu_available():
        stop = pytest.fail if os.environ.get("AMBIDEX_REQUIRE_GPU") == "1" else pytest.skip
        stop(f"no GPU: {ax.info().no_gpu_reason}")
    with ax.use("gpu"):
        yield
