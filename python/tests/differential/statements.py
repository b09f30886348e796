"""Random statements. Each is drawn once as a step, which may then be taken in every turn of a loop.

A step is a function without arguments that returns whether it ran. It looks at NumPy's current values each
time, and leaves out what the two libraries need not agree on, such as a sum that would round.
"""

import math

import numpy as np

from differential.pieces import TYPES, Pieces

LARGEST_VALUE = 1000  # Its square is exact in float32.
EXACT_IN_FLOAT32 = 2**22
LARGEST_SIZE = 2_000_000


def peak(values):
    return float(np.abs(values.astype(complex if values.dtype.kind == "c" else float)).max(initial=0))


def casts_alike(values, dtype):
    """Whether both libraries give the same when they cast `values` to `dtype`."""
    if values.dtype.kind == "c":
        return dtype.kind == "c"
    if values.dtype.kind != "f" or dtype.kind not in "iu" or not values.size:
        return True
    return np.iinfo(dtype).min <= values.min() and values.max() <= np.iinfo(dtype).max


def widened(x):
    return f"xp.astype({x}, xp.result_type({x}, xp.float64))"


class Statements:
    """The methods that draw a statement take the name of a live array, and return a step or None."""

    def __init__(self, random, twins, side):
        self.random = random
        self.twins = twins
        self.side = side
        self.live = []  # The names of the arrays that statements may use.
        self.held = []  # The names of results and NumPy snapshots that are only compared.
        self.pieces = Pieces(random, twins, self.live)
        self.names_made = 0

    def new_name(self):
        self.names_made += 1
        return f"v{self.names_made}"

    def tamed(self, expression):
        """The expression with its values brought into range, or None if it is refused or too large."""
        values = self.twins.value(expression)
        if values is None or values.size > LARGEST_SIZE or values.ndim > 5:
            return None
        if peak(values) <= LARGEST_VALUE:
            return expression
        return f"xp.real({expression}) % 7" if values.dtype.kind == "c" else f"({expression}) % 7"

    def binding(self, expression, name=None, is_view=False, is_exact=lambda: True):
        """A step that gives the expression a name. A name keeps its shape and type."""
        name = name or self.new_name()

        def step():
            if not is_exact() or (tamed := self.tamed(expression)) is None:
                return False
            if name in self.live:
                old, new = self.twins.value(name), self.twins.value(tamed)
                if new is None or (new.shape, new.dtype) != (old.shape, old.dtype):
                    return False
            ran = self.twins.run(f"{name} = {tamed}" if is_view else f"{name} = new({tamed})")
            if ran and name not in self.live:
                self.live.append(name)
            return ran

        return step

    def holding(self, expression):
        """A step that keeps the expression under one more name each time, unseen until a comparison."""

        def step():
            tamed, name = self.tamed(expression), self.new_name()
            if tamed is None or not self.twins.run(f"{name} = new({tamed})"):
                return False
            self.held.append(name)
            return True

        return step

    def writing(self, x, line, sources, is_exact=lambda: True):
        """A step that runs `line`, which writes the expressions `sources` into x."""

        def step():
            target = self.twins.value(x)
            values = [self.twins.value(source) for source in sources]
            if any(each is None or not casts_alike(each, target.dtype) for each in values):
                return False
            if max(map(peak, values)) * LARGEST_VALUE > EXACT_IN_FLOAT32:
                return False
            if not (target.flags.writeable and is_exact() and self.twins.run(line)):
                return False
            if peak(target) > LARGEST_VALUE:
                self.twins.run(f"{x}[...] = xp.real({x}) % 7" if target.dtype.kind == "c" else f"{x} %= 7")
            return True

        return step

    def summable(self, x, bound):
        """x, widened if a sum of up to `bound()` could round, and a test that no sum of it rounds."""
        if bound() >= EXACT_IN_FLOAT32:
            return widened(x), lambda: True
        return x, lambda: bound() < EXACT_IN_FLOAT32

    def create(self, _=None):
        n, choice = self.side, self.random.choice
        shape = choice(
            [(n, n), (n, n), (n * n,), (n + 1, n - 1 or 1), (n, 3, n // 3 + 1), (n * n // 3 + 1, 3)]
        )
        dtype = "xp." + choice(TYPES)
        stored = self.pieces.ints(0 if "uint" in dtype else choice([0, -4]), 6, shape)
        ramp = f"xp.reshape(xp.arange({math.prod(shape)}), {shape}) % 11"
        options = [f"xp.astype({values}, {dtype})" for values in [stored] * 4 + [ramp]]
        return self.binding(choice([*options, f"xp.ones({shape}, dtype={dtype})"]))

    def view(self, x):
        a = self.twins.value(x)
        axis = self.random.randrange(a.ndim or 1)
        options = [
            *[f"{x}[{self.pieces.basic_key(a.shape)}]"] * 4,
            f"xp.permute_dims({x}, {tuple(self.random.sample(range(a.ndim), a.ndim))})",
            f"{x}.mT",
            f"xp.reshape({x}, {self.pieces.factors(a.size)})",
            f"xp.reshape({x}, (-1,))",
            f"xp.flip({x}, axis={axis})",
            f"xp.expand_dims({x}, axis={axis})",
            f"xp.broadcast_to({x}, {(2, *a.shape)})",
        ]
        return self.binding(self.random.choice(options), is_view=True)

    def elementwise(self, x):
        pieces, shape = self.pieces, self.twins.value(x).shape
        y, z = pieces.operand(shape, x), pieces.operand(shape, x)
        options = [
            *[f"{x} {self.random.choice(['+', '+', '-', '*', '*', '==', '&', '^'])} {y}"] * 4,
            *[f"{x}[{pieces.advanced_key(x)}]"] * 2,
            f"{x} * 2 + {y} - {z}",
            f"xp.where({pieces.mask(shape, x)}, {x}, {y.lstrip('-')})",
            f"-{x}",
            f"{x}.copy()",
            f"{x} // 3",
            f"{x} % 5",
            f"{pieces.real(x)} < {pieces.real(y)}",
            f"{x} * (1 + 2j)",
            f"xp.maximum({pieces.real(x)}, {pieces.real(y)})",
        ]
        return self.binding(self.random.choice(options))

    def convert(self, x):
        dtype = np.dtype(self.random.choice(TYPES))
        a = self.twins.value(x)
        if not casts_alike(a, dtype):
            return self.binding(f"xp.imag({x})" if a.dtype.kind == "c" else f"abs({x})")
        return self.binding(
            f"xp.astype({x}, xp.{dtype})", is_exact=lambda: casts_alike(self.twins.value(x), dtype)
        )

    def along_axes(self, x):
        a, choice = self.twins.value(x), self.random.choice
        if not a.ndim:
            return None
        real, y = self.pieces.real(x), self.pieces.array(a.shape, x)
        wide, is_exact = self.summable(x, lambda: a.size * peak(self.twins.value(x)))
        axis = self.random.randrange(-a.ndim, a.ndim)
        several = tuple(self.random.sample(range(a.ndim), self.random.randint(1, a.ndim)))
        axes = choice([None, axis, axis, several])
        shift = "i - 2" if self.pieces.in_loop and self.pieces.chance(0.5) else self.random.randint(-9, 9)
        options = [
            *[f"xp.sum({wide}, axis={axes}, keepdims={self.pieces.chance(0.5)})"] * 2,
            f"xp.{choice(['min', 'max', 'any', 'all', 'count_nonzero'])}({real}, axis={axes})",
            f"{x} - xp.max({real}, axis={axes}, keepdims=True)",
            f"xp.cumulative_sum({wide}, axis={axis})",
            f"xp.{choice(['argmin', 'argmax'])}({real}, axis={choice([axis, None])})",
            f"xp.{choice(['sort', 'argsort'])}({x}, axis={axis}, stable=True)",
            f"xp.{choice(['concat', 'stack'])}([{x}, {y}], axis={axis})",
            f"xp.diff({x}, axis={axis})",
            f"xp.roll({x}, {shift}, axis={choice([axis, None])})",
        ]
        return self.binding(choice(options), is_exact=is_exact)

    def shifted(self, x):
        """Rolled, padded and joined arrays, which are read where their sources lie."""
        a, random = self.twins.value(x), self.random
        if not a.ndim or not a.size:
            return None
        axis = random.randrange(a.ndim)
        shifts = tuple(random.randint(-3, 3) for _ in a.shape)
        widths = [(random.randint(0, 2), random.randint(0, 2)) for _ in a.shape]
        starts = [random.randint(0, sum(pair)) for pair in widths]
        part = ", ".join(f"{start}:{start + extent}" for start, extent in zip(starts, a.shape, strict=True))
        mode = random.choice(["constant", "edge", "wrap"])
        has_pad = self.twins.library != "ambidex"
        padded = f"xp.pad({x}, {widths}, {mode!r})" if has_pad else f"xp.roll({x}, {shifts[0]})"
        before, cut = ":, " * axis, random.randint(0, a.shape[axis])
        options = [
            f"xp.roll({x}, {shifts}, axis={tuple(range(a.ndim))})",
            f"{padded}[{part}]" if has_pad else padded,
            f"xp.concat([{x}[{before}{cut}:], {x}[{before}:{cut}]], axis={axis})",
        ]
        moved = random.choice(options)
        if self.pieces.chance(0.3):
            shape = a.shape
            return lambda: self.twins.value(x).shape == shape and self.twins.run(f"{x}[...] = {moved}")
        return self.binding(random.choice([padded, moved, f"{x} - {moved}"]))

    def product(self, x):
        value = self.twins.value
        a = value(x)
        if not a.ndim or not a.size:
            return None
        inner = a.shape[-1]
        columns = self.random.choice([(), (3,), (min(inner, LARGEST_SIZE * inner // a.size, 600),)])
        if inner * math.prod(columns) > LARGEST_SIZE:
            return None
        y = self.pieces.array((inner, *columns), x)
        wide, is_exact = self.summable(x, lambda: 3 * inner * peak(value(x)) * peak(value(y)))
        expression = f"{wide} @ {y}"
        if self.pieces.chance(0.4):
            factor = "s" if self.pieces.in_loop else "2"
            expression = f"{factor} * ({expression}) + {self.pieces.operand(value(expression).shape, x)}"
        return self.binding(expression, is_exact=is_exact)

    def write(self, x):
        pieces, a = self.pieces, self.twins.value(x)
        basic, advanced = pieces.basic_key(a.shape), pieces.advanced_key(x)
        key = self.random.choice([*[basic] * (6 if pieces.in_loop else 2), "...", advanced, advanced])
        target = self.twins.value(f"{x}[{key}]")
        if target is None or target.size > LARGEST_SIZE:
            return None
        y = pieces.formula(target.shape, x)
        if (source := self.twins.value(y)) is None:
            return None
        if "[" in y or "(" in y:
            y = f"new({y})"
        operator = self.random.choice(["=", "=", "=", "+=", "+=", "-=", "*="])
        if key == "..." and operator != "=":
            return self.writing(x, f"{x} {operator} {y}", [y])
        if operator == "+=" and "ints" in key and source.dtype == a.dtype != bool:
            return self.writing(
                x,
                f"add_at({x}, np.s_[{key}], {y})",
                [y],
                lambda: peak(self.twins.value(y)) * target.size < EXACT_IN_FLOAT32,
            )
        return self.writing(x, f"{x}[{key}] {operator} {y}", [y])

    def write_two_rows(self, x):
        """Both new rows are computed from the old ones, so the second is held across the first write."""
        a = self.twins.value(x)
        if not a.ndim or not a.size:
            return None
        first, second = (f"{x}[{self.pieces.position(len(a))}, ...]" for _ in range(2))
        sources = [f"new({first} + {second})", f"new({first} - {second} * {self.pieces.scalar()})"]
        return self.writing(x, f"{first}, {second} = {', '.join(sources)}", sources)

    def advance(self, x):
        """The name gets a new array that depends on its old one, as a loop's state does."""
        y = self.pieces.formula(self.twins.value(x).shape, x)
        return self.binding(f"{x} {self.random.choice('+-')} ({y})", name=x)

    def hold(self, x):
        """A pending result or a NumPy snapshot, which must keep its values whatever is written later."""
        part = self.random.choice([x, f"{x}[{self.pieces.basic_key(self.twins.value(x).shape)}]"])
        options = [f"np.asarray({part})", f"{part} * {self.pieces.scalar()}", f"xp.sum({widened(part)})"]
        return self.holding(self.random.choice(options))

    def through_numpy(self, x):
        return self.binding(f"xp.asarray(np.asarray({x}){self.random.choice(['', '.T'])})")

    def evaluate(self, x):
        return lambda: self.twins.run(f"xp is np or ambidex.eval({x})")
