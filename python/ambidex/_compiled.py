"""A function that is recorded once, and replayed after that."""

import functools
import linecache
import pickle
import random
import threading
import traceback
import types
import warnings
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, ParamSpec, TypeVar

import numpy

from ambidex import _core, _origins
from ambidex._captures import ARRAYS, FLOATS, VALUES, Captures, Identity
from ambidex._errors import SAME_DRAWS, CompileError
from ambidex._numbers import Formulas, Number

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

_MOST_RECORDINGS = 32

_Rebuild = Callable[[list[Any], list[Any], list[Any]], Any]
"""Makes a result from the arrays given, their owners with the new ones, and the values of the numbers."""


def _index_of(array: Any, arrays: list[Any]) -> int | None:
    return next((index for index, known in enumerate(arrays) if known is array), None)


def _owner(array: Any) -> Any:
    parent = _core._parent(array)
    return array if parent is None else parent


def _describe_arrays(arrays: list[Any]) -> tuple[list[Any], Hashable]:
    """The arrays that own the values, and how the given ones are cut from them."""
    places: dict[int, int] = {}
    owners: list[Any] = []
    cuts = []
    for array in arrays:
        owner = _owner(array)
        if places.setdefault(id(owner), len(owners)) == len(owners):
            owners.append(owner)
        cuts.append((places[id(owner)], array is owner, _core._cut(array)))
    return owners, tuple(cuts)


def _random_states(objects: Sequence[object]) -> bytes:
    kinds = (numpy.random.Generator, numpy.random.RandomState, random.Random)
    generators = [x for x in objects if isinstance(x, kinds) and not isinstance(x, random.SystemRandom)]
    return pickle.dumps([random.getstate(), numpy.random.get_state(), generators])


def _name_line(error: CompileError) -> None:
    """Adds the innermost line of the user's code to the message."""
    frames = list(traceback.walk_tb(error.__traceback__))[1:]
    own = [entry for entry in frames if _origins.is_users(entry[0].f_globals)] or frames[:1]
    for frame, number in own[-1:]:
        file = frame.f_code.co_filename
        error.args = (f"{error.args[0]}\n  {file}, line {number}: {linecache.getline(file, number).strip()}",)


class _Recording:
    def __init__(self, function: Callable[..., Any], call: "_Call") -> None:
        states = _random_states(call.captures.others)
        owners = list(call.owners)
        recorder = _core._Recorder(call.owners)
        try:
            self._formulas = Formulas(recorder, call.numbers)
            numbers = iter(self._formulas.arguments)
            given = [next(numbers) if isinstance(x, FLOATS) else x for x in call.arguments]
            positional = len(given) - len(call.keywords)
            result = function(
                *given[:positional], **dict(zip(call.keywords, given[positional:], strict=True))
            )
            self._rebuild = self._describe(result, call.arrays, owners)
            self._cuts = [_core._cut(owner) for owner in owners[len(call.owners) :]]
            self._tape = recorder.finish(owners[len(call.owners) :])
        except CompileError as error:
            _name_line(error)
            raise
        finally:
            recorder.close()
            changed = call.captures.undo_changes()
        if changed or _describe_arrays(call.arrays)[1] != call.cuts:
            raise CompileError(
                f"compile: the function changes {changed[0] if changed else 'the shape of an array'}, which "
                "a replay would not. Return the new value, or write into an array, as in u[...] = value"
            )
        if _random_states(call.captures.others) != states:
            raise CompileError(SAME_DRAWS)

    def _describe(self, result: Any, arrays: list[Any], owners: list[Any]) -> _Rebuild:
        """Adds the owners of the new arrays in `result` to the list."""
        if isinstance(result, ARRAYS):
            return self._describe_array(result, arrays, owners)
        if type(result) is Number:
            index = result._index
            return lambda arrays, owners, numbers: numbers[index]
        if isinstance(result, (*VALUES, *FLOATS, numpy.generic)):
            return lambda arrays, owners, numbers: result
        if type(result) is numpy.ndarray:
            return lambda arrays, owners, numbers: result.copy()
        if not isinstance(result, tuple | list | dict):
            raise CompileError(
                "compile: the function may return arrays and numbers, and tuples, lists or dictionaries of "
                f"them, but it returns a {type(result).__name__}"
            )
        items = result.items() if isinstance(result, dict) else result
        parts = [self._describe(x, arrays, owners) for x in items]
        make = getattr(type(result), "_make", type(result))
        return lambda *state: make([part(*state) for part in parts])

    @staticmethod
    def _describe_array(result: Any, arrays: list[Any], owners: list[Any]) -> _Rebuild:
        if (given := _index_of(result, arrays)) is not None:
            return lambda arrays, owners, numbers: arrays[given]
        owner, cut = _owner(result), _core._cut(result)
        place = _index_of(owner, owners)
        if place is None:
            place = len(owners)
            owners.append(owner)
        is_scalar = result is owner and result.ndim == 0 and not _core._is_writable(result)
        if is_scalar and isinstance(result, _core._Ndarray):
            return lambda arrays, owners, numbers: _core._result(owners[place])
        if result is owner:
            return lambda arrays, owners, numbers: owners[place]
        return lambda arrays, owners, numbers: _core._with_cut(owners[place], cut, True)

    def replay(self, call: "_Call") -> tuple[Any] | None:
        """Gives nothing if the function must be recorded again."""
        values = self._formulas.evaluate(call.numbers)
        results = self._tape.replay(call.owners, [values[index] for index in self._formulas.in_arrays])
        if results is None:
            return None
        made = [_core._with_cut(value, cut, False) for value, cut in zip(results, self._cuts, strict=True)]
        return (self._rebuild(call.arrays, call.owners + made, values),)


class _Call:
    """The arguments of one call, sorted by what a replay does with them."""

    captures: Captures
    owners: list[Any]
    cuts: Hashable

    def __init__(self, positional: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        self.arguments = [*positional, *keywords.values()]
        self.keywords = tuple(keywords)
        self.arrays: list[Any] = []
        self.numbers: list[Any] = []
        self.objects: list[object] = []
        self._shared: list[Any] = []
        self.kinds: list[object] = []
        for place, given in enumerate(self.arguments):
            x = self.arguments[place] = self._share(given) if type(given) is numpy.ndarray else given
            self.kinds.append((type(x), x) if isinstance(x, VALUES) else type(x))
            if isinstance(x, ARRAYS):
                self.arrays.append(x)
            elif isinstance(x, FLOATS):
                self.numbers.append(x)
            elif not isinstance(x, VALUES):
                self.objects.append(x)

    def _share(self, host: Any) -> Any:
        """One of NumPy's own arrays, as one of ours over the same memory."""
        import ambidex.numpy  # noqa: F401

        if any(numpy.may_share_memory(host, other) for other in self._shared):
            raise CompileError("compile: two of NumPy's own arrays overlap. Pass views of an Ambidex array")
        self._shared.append(host)
        ours = _core._share(host)
        return host if ours is None else ours

    def signature(self, captures: Captures) -> Hashable:
        self.captures = captures
        self.arrays += captures.arrays
        self.owners, self.cuts = _describe_arrays(self.arrays)
        return self.keywords, tuple(self.kinds), self.cuts, captures.signature


class Compiled(Generic[_Parameters, _Result]):
    """The result of `compile`."""

    def __init__(self, function: Callable[_Parameters, _Result]) -> None:
        if not callable(function):
            raise TypeError(f"compile: expected a function, but got {type(function).__name__}")
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._captures: dict[tuple[Identity, ...], Captures] = {}
        self._recordings: dict[Hashable, _Recording] = {}
        self._lock = threading.RLock()
        self.recordings = 0
        """How often the function has been recorded."""

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __call__(self, *positional: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        if _core._is_recording():  # It becomes part of the function that calls it.
            return self._function(*positional, **keywords)
        call = _Call(positional, keywords)
        signature = call.signature(self._current_captures(call.objects))
        recording = self._recordings.get(signature)
        outcome = recording.replay(call) if recording is not None else None
        if outcome is None:
            outcome = self._record(call, signature).replay(call)
        assert outcome is not None
        result: _Result = outcome[0]
        return result

    def _current_captures(self, objects: list[object]) -> Captures:
        key = tuple(map(Identity, objects))
        captures = self._captures.get(key)
        if captures is None or not captures.are_current():
            captures = Captures([self._function, *objects])
            self._captures = {key: captures}
        return captures

    def _record(self, call: _Call, signature: Hashable) -> _Recording:
        with self._lock:
            recording = self._recordings[signature] = _Recording(self._function, call)
            self.recordings += 1
            if len(self._recordings) > _MOST_RECORDINGS:
                del self._recordings[next(iter(self._recordings))]
        if self.recordings == _MOST_RECORDINGS + 1:
            warnings.warn(
                f"compile: the function has been recorded {self.recordings} times, which is slower than not "
                "compiling it. A shape, an integer argument or a captured value keeps changing. Pass a "
                "number that changes as a float argument",
                RuntimeWarning,
                stacklevel=3,
            )
        return recording
