"""Random keys and operands, as Python source."""

import math

TYPES = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
TYPES += ["complex64", "complex128", *["float32", "float64"] * 4]


class Pieces:
    """While `in_loop` is set, pieces may use the turn `i`, and the scalars `s` and `t` that change with it.

    A piece has the same shape and type in every turn, unless a mask selects it.
    """

    def __init__(self, random, twins, live):
        self.random = random
        self.twins = twins
        self.live = live
        self.in_loop = False

    def chance(self, probability):
        return self.random.random() < probability

    def ints(self, low, high, shape):
        turn = " + i" if self.in_loop and self.chance(0.5) else ""
        return f"ints({self.random.randrange(999)}{turn}, {low}, {high}, {shape})"

    def scalar(self):
        if self.in_loop and self.chance(0.7):
            return self.random.choice(["s", "s", "t"])
        return self.random.choice(["1", "2", "3", "-1", "2.0", "True"])

    def moving(self, n):
        """A position below n that moves with the turn, and is often next to another such position."""
        return f"({self.random.randint(0, 2)} {self.random.choice('+++-')} i) % {n}"

    def position(self, n):
        return self.moving(n) if self.in_loop and self.chance(0.8) else str(self.random.randrange(-n, n))

    def span(self, n, length):
        """A slice that takes `length` of n elements."""
        if length == 0:
            return "0:0"
        step = self.random.choice([step for step in (1, 1, 1, 2, 3, 7) if (length - 1) * step < n])
        reach = (length - 1) * step
        if self.in_loop and reach + 1 < n and self.chance(0.3):
            start = self.moving(n - reach)
            return f"{start}:{start} + {reach + 1}:{step}"
        first = self.random.randint(0, n - 1 - reach)
        if self.chance(0.7):
            return f"{first}:{first + reach + 1}:{step}"
        return f"{first + reach}:{first - 1 if first else ''}:{-step}"

    def basic_key(self, shape):
        """Positions, slices and new axes."""
        parts = []
        for axis, n in enumerate(shape):
            if self.chance(0.08):
                parts.append("None")
            if n and self.chance(0.5 if self.in_loop and axis == 0 and len(shape) > 1 else 0.15):
                parts.append(self.position(n))
                continue
            lengths = [n, n, max(n - 1, 0), max(n - 2, min(n, 1)), (n + 1) // 2, self.random.randint(0, n)]
            parts.append(self.span(n, self.random.choice(lengths)))
        return ", ".join([*parts, "..."])

    def advanced_key(self, x):
        """Index arrays or a mask for the array named x."""
        shape = self.twins.value(x).shape
        if not shape or 0 in shape or self.chance(0.3):
            return f"new({self.mask(shape, x)})"
        axis = self.random.randrange(len(shape))
        count = self.random.choice([1, 3, shape[axis], self.random.randint(1, shape[axis])])
        keys = [self.ints(-n, n, count) for n in shape[axis : axis + self.random.randint(1, 2)]]
        if self.chance(0.2):
            keys = [self.ints(0, 3, shape[axis]) + " > 0"]
        return ", ".join([self.random.choice([":", "::-1"]) for _ in range(axis)] + keys)

    def part(self, y, shape):
        """Elements of the array named y in the given shape, or None."""
        have = self.twins.value(y).shape
        if len(have) == 2 and self.chance(0.3):
            y, have = y + ".T", have[::-1]
        dropped = len(have) - len(shape)
        if (
            dropped in (0, 1)
            and all(have)
            and all(h >= n for h, n in zip(have[dropped:], shape, strict=True))
        ):
            key = [*map(self.position, have[:dropped]), *map(self.span, have[dropped:], shape), "..."]
            return f"{y}[{', '.join(key)}]"
        if math.prod(have) >= math.prod(shape) and self.chance(0.4):
            span = self.span(math.prod(have), math.prod(shape))
            return f"xp.reshape(xp.reshape({y}, (-1,))[{span}], {shape})"
        return None

    def array(self, shape, near):
        """An array of the given shape, often over the memory of the one named `near`."""
        for y in [near] * self.random.randint(0, 1) + self.random.sample(self.live, len(self.live)):
            if part := self.part(y, shape):
                return part
        fresh = self.ints(0, 5, shape) if shape else self.ints(0, 5, 1) + "[0, ...]"
        return f"xp.astype({fresh}, xp.{self.random.choice(TYPES)})"

    def operand(self, shape, near):
        """A scalar or an array that broadcasts to the given shape."""
        if self.chance(0.25 if self.in_loop else 0.15):
            return self.scalar()
        if self.chance(0.3):
            shape = tuple(self.random.choice([n, n, 1]) for n in shape[self.random.randint(0, 1) :])
        return self.array(shape, near)

    def formula(self, shape, near):
        """An operand, or a sum of them as in a stencil."""
        y, z = self.operand(shape, near), self.operand(shape, near)
        return self.random.choice([y, y, y, f"{y} + {z}", f"{y} - {self.scalar()} * {z}"])

    def real(self, expression):
        """The expression in a type that can be ordered."""
        return f"xp.real({expression})" if self.twins.value(expression).dtype.kind == "c" else expression

    def mask(self, shape, near):
        threshold = "s" if self.in_loop and self.chance(0.5) else self.random.randint(0, 3)
        return f"{self.real(self.array(shape, near))} > {threshold}"

    def factors(self, size):
        """A shape with `size` elements."""
        shape = []
        for _ in range(self.random.randint(0, 2)):
            shape.append(self.random.choice([d for d in range(1, 1001) if size % d == 0]))
            size //= shape[-1]
        return (*shape, size)
