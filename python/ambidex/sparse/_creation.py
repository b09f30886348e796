"""Sparse matrices from diagonals, from products and from files."""

import operator
import os
from typing import Any

import numpy as np

from ambidex._core import _Csr
from ambidex._importing import asarray
from ambidex._typing import DTypeLike, PathLike, ShapeLike
from ambidex.sparse._array import MatrixLike, csr_array, floating, matrix_of


def _require_csr(operation: str, format: str | None) -> None:
    if format not in (None, "csr"):
        raise ValueError(f"{operation}: the format is {format!r}, but 'csr' is the only one. Leave it out")


def diags_array(
    diagonals: Any,
    /,
    *,
    offsets: Any = 0,
    shape: ShapeLike | None = None,
    format: str | None = None,
    dtype: DTypeLike | None = None,
) -> csr_array:
    """`diagonals[i]` lies on diagonal `offsets[i]`, which is above the main one when positive.

    A single number fills its whole diagonal. With one offset, `diagonals` is that diagonal itself.
    """
    _require_csr("diags_array", format)
    if np.ndim(offsets) == 0:
        only = asarray(diagonals, dtype)
        diagonals, offsets = list(only) if only.ndim == 2 else [only], [offsets]
    bands = [asarray(diagonal, dtype) for diagonal in diagonals]
    if shape is None and bands and bands[0].ndim == 0:
        bands[0] = bands[0][None]
    return csr_array(_Csr.diags(bands, [operator.index(offset) for offset in offsets], shape), dtype=dtype)


def eye_array(
    m: int, n: int | None = None, *, k: int = 0, dtype: DTypeLike = np.float64, format: str | None = None
) -> csr_array:
    """Ones on diagonal `k`."""
    _require_csr("eye_array", format)
    return csr_array(_Csr.eye(m, n, k, floating(dtype)))


def kron(A: MatrixLike, B: MatrixLike, format: str | None = None) -> csr_array:
    """The Kronecker product: a block `A[i, j] * B` for each entry of A."""
    _require_csr("kron", format)
    return csr_array(matrix_of(A).kron(matrix_of(B)))


def load(path: PathLike, *, dtype: DTypeLike | None = None, max_bytes: int | None = None) -> csr_array:
    """Reads Matrix Market, SciPy's .npz or a .mat file in memory that goes by the entries and the rows.

    'file.mat:name' picks one of several matrices. A file of a dense matrix is read too.
    """
    return csr_array(_Csr.load(os.fsencode(path), dtype, max_bytes))


def save(path: PathLike, matrix: MatrixLike, *, format: str | None = None) -> None:
    """Writes .mtx, .mtx.gz, .npz or .mat, as the extension or `format` says, whole or not at all."""
    matrix_of(matrix).save(os.fsencode(path), format)
