"""Every native name against NumPy, over element types, sizes and memory layouts."""

import itertools
import re
from pathlib import Path

import numpy
import pytest

import ambidex.numpy as np
from calls import CALLS
from comparison import LAYOUTS, compare
from support import ALL

# NumPy trips over its own reshapes and divisions here, minds a type that has no elements, or returns garbage.
EMPTY_QUIRKS = {
    "np.median(t, (0, 2))",
    "np.average(a, -1)",
    "np.average(t, (0, 2))",
    "v[real]",
    "np.linalg.pinv(s[:, :3])",
    "np.fft.irfft(m, 5, 0, 'ortho')",
    "np.fft.hfft(m, 5, 0, 'ortho')",
}
# These are left to NumPy even for ordinary data.
NEEDS_NUMPY = {"a < 2**70"}


@pytest.mark.parametrize("dtype", ALL)
@pytest.mark.parametrize("size", ["small", "large", "empty"])
def test_results_and_errors_are_numpys(dtype, size):
    cases = [
        (seed, list(LAYOUTS)[(seed + ALL.index(dtype)) % 3]) for seed in range(4 if size == "small" else 1)
    ]
    for call, (seed, layout) in itertools.product(CALLS, cases):
        if size == "empty" and call in EMPTY_QUIRKS:
            continue
        try:
            compare(call, seed + ALL.index(dtype), dtype, size, layout)
        except AssertionError as error:
            error.add_note(f"{call}, with seed {seed} and the {layout} layout")
            raise


@pytest.mark.parametrize("dtype", ["float64", "float32", "int64"])
def test_ordinary_data_needs_no_fallback(dtype):
    fell_back = set()
    for call in CALLS:
        expected, used_numpy = compare(call, 1, dtype, "large", "packed")
        if used_numpy and not isinstance(expected, Exception):
            fell_back.add(call)
    assert fell_back <= NEEDS_NUMPY


def native_names(module):
    return {name for name in module.__all__ if getattr(vars(module).get(name), "native", None) is not None}


@pytest.mark.parametrize("module", [np, np.linalg, np.fft])
def test_every_native_function_has_a_call(module):
    prefix = module.__name__.replace("ambidex.numpy", "np")
    called = {getattr(module, name) for name in re.findall(rf"{prefix}\.(\w+)\(", " ".join(CALLS))}
    functions = {name for name in native_names(module) if not isinstance(getattr(module, name), np.ufunc)}
    assert {name for name in functions if getattr(module, name) not in called} == set()


def test_most_functions_are_native():
    assert len(native_names(np)) >= 280


@pytest.mark.parametrize("name", ["", "linalg", "fft", "random"])
def test_every_public_name_exists(name):
    ours, theirs = (getattr(module, name) if name else module for module in (np, numpy))
    assert [member for member in theirs.__all__ if not hasattr(ours, member)] == []


def test_every_attribute_of_an_array_exists():
    assert [
        name for name in dir(numpy.ndarray) if name[0] != "_" and not hasattr(np.ones((2, 2)), name)
    ] == []


def test_the_manual_lists_the_native_names():
    page = (Path(__file__).parents[3] / "docs" / "numpy-names.md").read_text()
    listed = re.findall(r"`(\w+)`", page.split("**Native")[1].split("**On the host")[0])
    assert set(listed) & set(np.__all__) == native_names(np)
