import numpy as np
import pytest

import ambidex as ax


def test_escape_times_match_a_plain_loop():
    c = np.linspace(-2, 0.5, 70) + 1j * np.linspace(-1, 1, 50)[:, None]
    re, im, steps = np.zeros(c.shape), np.zeros(c.shape), np.zeros(c.shape, int)
    for _ in range(40):
        inside = ~(re * re + im * im > 4)
        re, im = np.where(inside, re * re - im * im + c.real, re), np.where(inside, 2 * re * im + c.imag, im)
        steps += inside
    a, b = ax.asarray(c.real), ax.asarray(c.imag)
    result = ax.iterate(
        lambda x, y: (x * x - y * y + a, 2 * x * y + b),
        (ax.zeros(c.shape), 0.0),
        40,
        until=lambda x, y: x * x + y * y > 4,
    )
    assert np.array_equal(result.steps, steps)
    assert np.array_equal(result.state[0], re)
    assert np.array_equal(result.stopped, re * re + im * im > 4)


def test_a_step_may_work_in_place_draw_and_look_up():
    random, table = ax.random.default_rng(1), ax.asarray([-1.0, 1.0])
    start = ax.zeros(20_000)

    def walk(x):
        x += table[random.integers(2, size=x.shape)]
        return x

    (x,) = ax.iterate(walk, (start,), 100).state
    assert float(ax.var(x)) == pytest.approx(100, rel=0.05)
    assert not ax.any(start)


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="where"):
        ax.iterate(lambda x: x + 1 if x > 0 else x, (ax.ones(1),), 3)
    with pytest.raises(ValueError, match="within the loop"):
        ax.iterate(lambda x: x + x[0], (ax.ones(3),), 3)
    with pytest.raises(TypeError, match="tuple"):
        ax.iterate(lambda x: x, ax.ones(3), 3)
    with pytest.raises(ZeroDivisionError):
        ax.iterate(lambda x: x + 1 / 0, (ax.ones(3),), 3)
    assert ax.iterate(lambda x: 2 * x, (1,), 10).state[0] == 1024
