"""Why work runs where it does, and where the time goes."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

from ambidex import _core


class Times(NamedTuple):
    """Measured seconds. `starting` is that of CUDA and its libraries."""

    starting: float
    copying: float
    compiling: float
    computing: float


@dataclass(frozen=True)
class Step:
    """A fused kernel, a library call or a bare copy. Amounts are totals over its calls.

    `cpu_seconds` and `gpu_seconds` are predictions, with copies and start-up, or None without a choice.
    """

    description: str
    device: Literal["cpu", "gpu"]
    pinned: bool
    calls: int
    uploaded_bytes: int
    downloaded_bytes: int
    cpu_seconds: float | None
    gpu_seconds: float | None
    measured: Times


class Fallback(NamedTuple):
    """A function of `ambidex.numpy` that NumPy ran on the host. Amounts are totals over its calls."""

    name: str
    calls: int
    seconds: float


_open_logs: dict[int, dict[str, Fallback]] = {}


def note_fallback(name: str, seconds: float) -> None:
    for log in list(_open_logs.values()):
        before = log.get(name, Fallback(name, 0, 0.0))
        log[name] = Fallback(name, before.calls + 1, before.seconds + seconds)


@dataclass(frozen=True, repr=False)
class Report:
    """Steps, which print as a table. Only a profiler's report has measured times and fallbacks."""

    steps: tuple[Step, ...]
    measured: Times
    elapsed_seconds: float | None
    _table: str
    fallbacks: tuple[Fallback, ...] = ()

    def __repr__(self) -> str:
        lines = [self._table.rstrip("\n")]
        if self.fallbacks:
            lines += ["", f"{'calls':>8}{'ms':>12}  fell back to NumPy"]
            lines += [f"{row.calls:8}{row.seconds * 1e3:12.3f}  {row.name}" for row in self.fallbacks]
        return "\n".join(lines)


def _report(fields: dict[str, Any]) -> Report:
    steps = tuple(Step(**(step | {"measured": Times(*step["measured"])})) for step in fields["steps"])
    return Report(steps, Times(*fields["measured"]), fields["elapsed_seconds"], fields["table"])


def explain(x: _core.Array, /) -> Report:
    """The steps that evaluating x would take now. It computes and copies nothing.

    Factorisations and other work that ran at the call are not pending, so only a Profiler shows them.
    """
    return _report(_core._explain(x))


class Profiler:
    """Records the work that any thread evaluates within a `with` block.

    Each step then waits for the GPU, and is an NVTX range. Work on up to 1,024 host elements is not recorded.
    """

    def __init__(self) -> None:
        self._recording: _core._Profiler | None = None
        self._finished: Report | None = None
        self._fallbacks: dict[str, Fallback] = {}

    def __enter__(self) -> Self:
        self._recording = _core._Profiler()
        self._fallbacks = _open_logs[id(self)] = {}
        return self

    def __exit__(self, *exception: object) -> None:
        self._finished = self.report()
        self._recording = None
        _open_logs.pop(id(self), None)

    def report(self) -> Report:
        """What has been recorded. Repeats of one step on one device share a row."""
        if self._recording is not None:
            slowest_first = sorted(self._fallbacks.values(), key=lambda row: -row.seconds)
            return replace(_report(self._recording.report()), fallbacks=tuple(slowest_first))
        if self._finished is None:
            raise RuntimeError("Profiler: nothing has been recorded. Use it in a `with` statement")
        return self._finished
