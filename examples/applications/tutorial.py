"""A first program: a vector sum, saxpy, and Fibonacci numbers in two ways."""

import math

import ambidex as ax
from common import check

n = 1_000_000
x = ax.arange(n, dtype=ax.float64)
y = ax.ones(n)

# Nothing is computed until a value is needed. The addition and the sum then run as one pass.
total = ax.sum(x + y)
print(ax.explain(total))
check("the sum of 1 to n", abs(total - n * (n + 1) / 2), 0)

# Saxpy is one kernel too. It does so little with each byte that it rarely repays a copy to the GPU.
saxpy = 2.5 * x + y
print(ax.explain(saxpy))
check("the last element of saxpy", abs(saxpy[-1] - (2.5 * (n - 1) + 1)), 0)

# Binet's formula gives every Fibonacci number at once, exactly as long as float64 has digits to spare.
k = ax.arange(61)
golden = (1 + math.sqrt(5)) / 2
binet = ax.round(golden**k / math.sqrt(5)).astype(ax.int64)

# The recurrence goes in order, so each element runs its own loop until its counter is spent.
(recurrence, _, _), _, _ = ax.iterate(
    lambda a, b, left: (b, a + b, left - 1), (0, 1, k), 100, until=lambda a, b, left: left == 0
)
print("F(60) =", int(recurrence[-1]))
check("Binet's formula against the recurrence", ax.max(abs(binet - recurrence)), 0)
