"""Every family of native functions. Importing one defines its functions."""

from ambidex.numpy import (  # noqa: F401
    _calculus,
    _creation,
    _elementwise,
    _fourier,
    _grids,
    _indexing,
    _inquiry,
    _joining,
    _matrices,
    _products,
    _reductions,
    _sorting,
    _statistics,
    _ufunc_table,
    _views,
)
