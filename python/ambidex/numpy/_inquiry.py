"""Questions about shapes, types and memory, which read no element."""

from typing import Any

import numpy

from ambidex import _core
from ambidex.numpy._function import define, native
from ambidex.numpy._typing import Implementation


def _model(x: Any) -> Any:
    """A NumPy array of the shape and type of one of ours."""
    return numpy.broadcast_to(x.dtype.type(), x.shape) if isinstance(x, _core._Ndarray | _core.Array) else x


def _on_models(original: Implementation) -> Implementation:
    return lambda *arguments, **options: original(
        *map(_model, arguments), **{name: _model(x) for name, x in options.items()}
    )


for _name in ("size", "result_type", "can_cast", "common_type", "iscomplexobj", "isrealobj", "einsum_path"):
    define(_name, _on_models(getattr(numpy, _name)), computes=False)


@native(computes=False)
def shape(a: Any) -> Any:
    return a.shape if isinstance(a, _core._Ndarray) else numpy.shape(a)


@native(computes=False)
def ndim(a: Any) -> int:
    return len(shape(a))


def _on_memory(original: Implementation) -> Implementation:
    def answer(a: Any, b: Any, /, *arguments: Any, **options: Any) -> bool:
        owners = [
            x if _core._parent(x) is None else _core._parent(x)
            for x in (a, b)
            if isinstance(x, _core._Ndarray)
        ]
        if len(owners) == 2 and owners[0] is not owners[1] and not any(map(_core._is_foreign, owners)):
            return False
        lent = [_core._lend(x) if isinstance(x, _core._Ndarray) else x for x in (a, b)]
        return bool(original(*lent, *arguments, **options))

    return answer


define("shares_memory", _on_memory(numpy.shares_memory), computes=False)
define("may_share_memory", _on_memory(numpy.may_share_memory), computes=False)

_ARRAY_FREE = """base_repr binary_repr broadcast_shapes datetime_data format_float_positional frompyfunc
    format_float_scientific get_include get_printoptions getbufsize geterr geterrcall info isdtype isfortran
    isscalar issubdtype iterable mintypecode printoptions promote_types set_printoptions setbufsize seterr
    seterrcall show_config show_runtime test typename"""
ARRAY_FREE = frozenset(_ARRAY_FREE.split())
"""The functions that do no work on arrays, and so are NumPy's own."""
