"""What `inspect.signature` says of a compiled function. scikit-learn asks it whether `sum` takes a dtype."""

import ast
import inspect
import re
from typing import Any

_Parameter = inspect.Parameter


def _default(entry: str, defaults: tuple[object, ...]) -> object:
    """nanobind writes a default as a backslash and its place in `defaults`. Our own texts have literals."""
    written = entry.partition(" = ")[2]
    if written.startswith("\\"):
        return defaults[int(written.lstrip("\\="))]
    return ast.literal_eval(written) if written else _Parameter.empty


def signature_of(function: Any) -> inspect.Signature:
    ((text, _, defaults),) = function.__nb_signature__
    listed, nested = text[text.index("(") + 1 : text.rindex(") ->")], 1
    while nested:
        listed, nested = re.subn(r"\[[^][]*\]", "", listed)
    entries = listed.split(", ") if listed else []
    kind: Any = _Parameter.POSITIONAL_ONLY if "/" in entries else _Parameter.POSITIONAL_OR_KEYWORD
    parameters = []
    for entry in entries:
        name = entry.partition(":")[0]
        if name == "/":
            kind = _Parameter.POSITIONAL_OR_KEYWORD
        elif name.startswith("**"):
            parameters.append(_Parameter(name[2:], _Parameter.VAR_KEYWORD))
        elif name.startswith("*"):
            kind = _Parameter.KEYWORD_ONLY
            if name != "*":
                parameters.append(_Parameter(name[1:], _Parameter.VAR_POSITIONAL))
        else:
            parameters.append(_Parameter(name, kind, default=_default(entry, defaults)))
    return inspect.Signature(parameters[1:] if hasattr(function, "__self__") else parameters)
