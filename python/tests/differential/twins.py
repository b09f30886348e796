"""One namespace for NumPy and one for Ambidex, kept in step."""

import importlib

import numpy as np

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
        exec(code, self.actual)
        return True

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
