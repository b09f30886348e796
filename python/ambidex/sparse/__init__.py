"""Sparse matrices in compressed rows, with the names and arguments of `scipy.sparse`."""

from ambidex.sparse import linalg
from ambidex.sparse._array import csr_array, issparse
from ambidex.sparse._creation import diags_array, eye_array, kron, load, save

__all__ = ["csr_array", "diags_array", "eye_array", "issparse", "kron", "linalg", "load", "save"]
