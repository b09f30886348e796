"""One namespace for NumPy and one for Ambidex, kept in step."""

import contextlib
import importlib
import re

import numpy as np

import ambidex

PRELUDE = """\
import numpy as np

import ambidex.numpy


def helpers(xp):
    # Under NumPy, `new` makes an unshared row-major array, which hides the documented differences.
    new = (lambda x: x) if xp is ambidex else (lambda x: xp.array(x, order="C"))
    ints = lambda seed, low, high, shape: xp.asarray(np.random.default_rng(seed).integers(low, high, shape))
    add_at = xp.scatter_add if xp is ambidex else xp.add.at
    return new, ints, add_at, lambda *arrays: [np.array(x) for x in arrays]
"""
FIRST_LINE = "new, ints, add_at, look = helpers(xp)"
REFUSALS = (IndexError, OverflowError, TypeError, ValueError)


class Twins:
    def __init__(self, seed, library):
        self.seed = seed
        self.library = library
        self.lines = []
        self.expected = {"xp": np}
        self.actual = {"xp": importlib.import_module(library)}
        for namespace in self.expected, self.actual:
            exec(PRELUDE + FIRST_LINE, namespace)

    def value(self, expression):
        """NumPy's value of the expression, or None if NumPy refuses it."""
        try:
            return np.asarray(eval(expression, self.expected))
        except REFUSALS:
            return None

    def run(self, line):
        """Runs a statement on both libraries, unless NumPy refuses it. Returns whether it ran."""
        # The traceback of a crash shows this file name.
        code = compile(line, f"<seed {self.seed}: {line}>", "exec")
        try:
            exec(code, self.expected)
        except REFUSALS:
            return False
        self.lines.append(line)
        self.run_ours(line, code)
        return True

    def run_ours(self, line, code):
        exec(code, self.actual)

    def compare(self, names):
        self.run(f"seen = look({', '.join(names)})")
        for name, want, got in zip(names, self.expected["seen"], self.actual["seen"], strict=True):
            if (want.shape, want.dtype) != (got.shape, got.dtype):
                raise AssertionError(f"{name} is {got.dtype}{got.shape}, not {want.dtype}{want.shape}")
            if (wrong := want != got).any():
                raise AssertionError(
                    f"{name} has {got[wrong][:4]} for {want[wrong][:4]}, in {wrong.sum()} places"
                )

    def script(self):
        """The statements so far, as a program that stands alone and fails where the libraries differ."""
        body = "".join(f"    {line}\n" for line in [FIRST_LINE, "seen = []", *self.lines])
        return (
            f"{PRELUDE}\n\ndef program(xp):\n{body}    return seen\n\n\n"
            f"for want, got in zip(program(np), program({self.library})):\n"
            "    np.testing.assert_array_equal(got, want, strict=True)\n"
        )


class CompiledTwins(Twins):
    """Ambidex gets each run of statements as one compiled function, whose arrays are globals."""

    MOST_LINES = 12

    def __init__(self, seed, library):
        super().__init__(seed, library)
        self.waiting = []
        self.compiled_lines = 0

    def run_ours(self, line, code):
        is_plain = re.search(r"\b(look|del|np)\b", line)
        if is_plain or len(self.waiting) == self.MOST_LINES:
            self.run_waiting()
        if is_plain:
            exec(code, self.actual)
        else:
            self.waiting.append(line)

    @contextlib.contextmanager
    def other_values(self):
        """For the recording, so that a value which it wrongly kept would show in the replay."""
        core = ambidex._core
        arrays = [x for x in self.actual.values() if isinstance(x, core.Array | core._Ndarray)]
        owners = [x if core._parent(x) is None else core._parent(x) for x in arrays]
        saved = [(x, x.copy()) for x in owners if core._is_writable(x)]
        for x, _ in saved:
            x[...] = 0
        try:
            yield
        finally:
            for x, values in saved:
                x[...] = values

    def run_waiting(self):
        lines, self.waiting = self.waiting, []
        assigned = compile("def f():\n " + "\n ".join([*lines, "pass"]), "", "exec").co_consts[0].co_varnames
        given = [name for name in assigned if name in self.actual]
        body = "\n ".join([*lines, f"return {{{', '.join(f'{name!r}: {name}' for name in assigned)}}}"])
        exec(f"def step({', '.join(given)}):\n {body}", self.actual)
        arguments = [self.actual[name] for name in given]
        compiled = ambidex.compile(self.actual["step"])
        with contextlib.suppress(ambidex.CompileError):
            with self.other_values():
                compiled(*arguments)
            self.actual.update(compiled(*arguments))
            self.compiled_lines += len(lines)
            return
        self.actual.update(self.actual["step"](*arguments))
