"""A compiled function must do just what the plain one does, to the last bit, or else be refused."""

import collections
import dataclasses
import math
import random
import threading

import numpy
import pytest

import ambidex as ax
import ambidex.numpy as np


def field(shape, dtype=float, seed=0):
    return np.asarray(numpy.random.default_rng(seed).standard_normal(shape).astype(dtype))


def assert_same(actual, expected):
    assert type(actual) is type(expected)
    if isinstance(expected, dict):
        assert_same(list(actual.items()), list(expected.items()))
    elif isinstance(expected, tuple | list):
        for a, b in zip(actual, expected, strict=True):
            assert_same(a, b)
    elif hasattr(expected, "dtype"):
        numpy.testing.assert_array_equal(numpy.array(actual), numpy.array(expected), strict=True)
    else:
        assert actual == expected


def diffuse(u, v, dt):
    u[1:-1, 1:-1] += dt / 4 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1])
    u[0, :] = u[1, :]
    u[:, -1] = dt
    v *= 1 - dt**2


def centre(u, v, dt):
    u -= u.mean()
    v[2, 3] = u[1, 1] * dt + v[0, 0]
    v[0, 0] = dt
    return u.max(), np.linalg.norm(v), u.argmax(), v.sum(axis=0)


def swap(u, v, dt):
    old = u.copy()
    u[...] = v
    v[:] = old + np.roll(old, 1, axis=1) * np.sin(dt)


def fresh_arrays(u, v, dt):
    w = np.zeros_like(u)
    w[1:] = u[:-1] * np.linspace(0, 1, u.shape[1], dtype=u.dtype)
    edge = np.array([1.0, 2.0, 3.0])
    edge[1] = v[1, 1]
    return {"w": w, "rows": [w[1], w.T], "edge": edge, "ones": np.ones(3), "dt": 2 * dt, "n": u.size}


def primitives(u, v, dt):
    u += dt * np.cumsum(v, axis=0)
    v[...] = np.fft.ifft2(np.fft.fft2(u) * 0.5).real
    return (u @ v.T) / 7, np.sort(u, axis=1), np.concatenate([u, np.ones_like(u), v])


def selections(u, v, dt):
    u[u > 1] = dt
    np.maximum(v, dt, out=v)
    np.add(u, dt, out=u, where=v > 1)
    return np.where(dt > 0.25, u, -dt), np.clip(u, -dt, dt), u[[0, 2]], np.full(3, dt), dt * 1j * u


def scalars_are_values(u, v, dt):
    total = u[0, 0]
    kept = total
    total += v[0, 0]
    u[0, 0] = 7
    return total, kept


@pytest.mark.parametrize("dtype", [numpy.float32, numpy.float64])
@pytest.mark.parametrize("shape", [(5, 6), (70, 65)])
@pytest.mark.parametrize(
    "step", [diffuse, centre, swap, fresh_arrays, primitives, selections, scalars_are_values]
)
def test_a_replay_gives_the_same_bits(step, shape, dtype):
    compiled = ax.compile(step)
    plain, ours = ([field(shape, dtype, seed) for seed in (1, 2)] for _ in range(2))
    history = []
    for dt in (0.1, 0.2, 0.3, 0.1):
        history.append((compiled(*ours, dt), step(*plain, dt), ours[0].copy(), plain[0].copy()))
        assert_same(ours, plain)
    for result, expected, copy, expected_copy in history:  # A later replay changes no earlier result.
        assert_same((result, copy), (expected, expected_copy))
    assert compiled.recordings == 1


def test_the_python_code_runs_once_for_each_signature(capsys):
    @ax.compile
    def scale(x, factor, times=1):
        print("ran")
        return x * factor * times

    x = field(4)
    for arguments in [(x, 2.0), (x, 3.0), (x[1:], 3.0), (x.astype("f4"), 3.0), (x, 3), (x, 4), (x, 5.0)]:
        assert_same(scale(*arguments), arguments[0] * arguments[1])
    assert_same(scale(x, factor=numpy.float32(2), times=3), x * 6)
    assert capsys.readouterr().out.count("ran") == scale.recordings == 6


def test_views_and_repeated_arguments_alias():
    def shift(target, source):
        target[:] = source + 1
        return target, source[1:]

    compiled = ax.compile(shift)
    for cut in [
        lambda x: (x[1:], x[:-1]),
        lambda x: (x, x),
        lambda x: (x.real, x.imag),
        lambda x: (x, x.copy()),
    ]:
        for _ in range(2):
            plain, ours = field(9) + 1j * field(9, seed=1), field(9) + 1j * field(9, seed=1)
            given = cut(ours)
            result, expected = compiled(*given), shift(*cut(plain))
            assert result[0] is given[0]
            result[1][0] = expected[1][0] = -1
            assert_same((ours, result), (plain, expected))


def test_results_keep_their_order_and_their_aliasing():
    @ax.compile
    def make(x):
        y = x.T + 1
        return y[0], y, y

    for _ in range(2):
        row, y, again = make(field((3, 4)))
        row[1] = 5
        assert y is again
        assert (y[0, 1], y.flags.f_contiguous) == (5, True)


def test_the_released_class_and_numpys_own_arrays():
    @ax.compile
    def decay(x, rate):
        x *= rate
        x[0] = rate
        return rate * x[1:]

    for x in (ax.ones(3, dtype=ax.float32), numpy.ones(3, "f4"), numpy.ones((2, 3), "f4").T[:, 1]):
        results = [decay(x, rate) for rate in (0.5, 0.25)]
        assert_same(numpy.array(x), numpy.array([0.25, 0.125, 0.125], "f4"))
        assert_same(numpy.array(results[1]), numpy.full(2, 2**-5, "f4"))
    with pytest.raises(ax.CompileError, match="overlap"):
        ax.compile(lambda a, b: a + b)(x[1:], x[:-1])


def test_memory_on_loan_sees_the_writes():
    x = np.zeros(4)
    seen = numpy.asarray(x)
    step = ax.compile(lambda a: a.__iadd__(1))
    for _ in range(3):
        step(x)
    assert seen.tolist() == [3] * 4


WEIGHTS = None
VISCOSITY = 0.5


def weighted(x):
    return x * WEIGHTS * VISCOSITY


def test_globals_are_never_stale(monkeypatch):
    compiled = ax.compile(lambda x: weighted(x) + 1)
    x = field(5)
    changes = [
        (lambda: monkeypatch.setitem(globals(), "WEIGHTS", np.ones(5)), 1),
        (lambda: WEIGHTS.__setitem__(2, 7), 1),
        (lambda: monkeypatch.setitem(globals(), "WEIGHTS", np.arange(5.0)), 1),
        (lambda: monkeypatch.setitem(globals(), "VISCOSITY", 0.25), 2),
        (lambda: monkeypatch.setitem(globals(), "WEIGHTS", numpy.ones(5)), 3),
        (lambda: WEIGHTS.__setitem__(2, 9), 4),
    ]
    for change, recordings in changes:
        change()
        assert_same(compiled(x), weighted(x) + 1)
        assert compiled.recordings == recordings


@dataclasses.dataclass(slots=True)
class Settings:
    rates: dict


class Model:
    def __init__(self):
        self.fields = [np.ones(3), np.zeros(3)]
        self.settings = Settings({"decay": 0.5})
        self.steps = 0

    @property
    def rate(self):
        return self.settings.rates["decay"]

    @ax.compile
    def step(self):
        self.fields[1][:] += self.fields[0]
        self.fields[0][:] *= self.rate


def test_a_method_reads_and_writes_its_objects_arrays():
    model, other = Model(), Model()
    for target in (model, other, model):
        target.step()
        target.steps += 1
    assert Model.step.recordings == 1
    model.settings.rates["decay"] = 2.0
    model.step()
    assert [x[0] for x in (*model.fields, *other.fields)] == [0.5, 1.75, 0.5, 1]


def test_indices_are_checked_at_each_replay():
    gather = ax.compile(lambda x, indices: x[indices])
    x = np.arange(5.0)
    for indices in ([0, 4], [1, 2], [-1, 2], [3, 3]):
        assert gather(x, np.array(indices)).tolist() == [i % 5 for i in indices]
    assert gather.recordings == 2
    with pytest.raises(IndexError):
        gather(x, np.array([0, 5]))


def branches(x, dt):
    x += 1
    if x.sum() > 0:
        x += 1


def branches_on_number(x, dt):
    x += 1 if dt > 0 else 2


def calls_math(x, dt):
    return x * math.sin(dt)


def prints(x, dt):
    print(x)


def masks(x, dt):
    return x[x > 0]


def factors(x, dt):
    return np.linalg.inv(x)


def falls_back(x, dt):
    return np.roots(x[0])


def draws(x, dt):
    return x + np.random.rand(3)


def draws_natively(x, dt):
    return x + ax.random.default_rng(1).random(3)


@pytest.mark.parametrize(
    ("function", "line"),
    [
        (branches, "if x.sum() > 0:"),
        (branches_on_number, "if dt > 0"),
        (calls_math, "math.sin"),
        (prints, "print(x)"),
        (masks, "x[x > 0]"),
        (factors, "linalg.inv"),
        (falls_back, "roots"),
        (draws, "random.rand"),
        (draws_natively, "default_rng"),
    ],
)
def test_a_refusal_names_the_line_and_changes_nothing(function, line):
    x = np.eye(3)
    with pytest.raises(ax.CompileError, match=r"test_compile.py, line \d+") as caught:
        ax.compile(function)(x, 0.5)
    assert line in str(caught.value)
    assert_same(x, np.eye(3))
    assert float(x.sum()) == 3


def test_ordinary_errors_stay_as_they_are():
    with pytest.raises(ValueError, match="broadcast"):
        ax.compile(lambda x: x + x[1:])(np.ones(3))
    with pytest.raises(ValueError, match="read-only"):
        ax.compile(lambda x: x.__iadd__(1))(np.broadcast_to(np.ones(1), 3))


def test_side_effects_and_hidden_arrays_are_refused():
    count, history, generator = 0, [], numpy.random.default_rng(1)
    hidden = [
        collections.deque([x])
        for x in (np.arange(3.0) + 1, np.zeros((2000, 3)), np.arange(6000.0).reshape(-1, 3) * 2)
    ]

    def counts(x):
        nonlocal count
        count += 1

    for function, message in [
        (counts, "enclosing function"),
        (lambda x: history.append(x + 1), "changes a list"),
        (lambda x: x + random.random(), "random"),
        (lambda x: x + generator.random(), "random"),
        (lambda x: x + numpy.random.rand(), "random"),
        *((lambda x, queue=queue: x + queue[0][1:] * 2, "from outside") for queue in hidden),
        (lambda x: Settings({"x": x}), "returns a Settings"),
    ]:
        with pytest.raises(ax.CompileError, match=message):
            ax.compile(function)(np.ones(1))
    assert count == 0


def test_compiled_functions_nest():
    inner = ax.compile(lambda x, dt: weighted_by(x, dt))
    factor = np.ones(3)

    def weighted_by(x, dt):
        return x * factor * dt

    outer = ax.compile(lambda x, dt: inner(inner(x, dt), 2 * dt))
    assert outer(np.ones(3), 1.0).tolist() == [2, 2, 2]
    factor[1] = 3
    assert outer(np.ones(3), 0.5).tolist() == [0.5, 4.5, 0.5]
    assert (outer.recordings, inner.recordings) == (1, 0)


def test_endless_recording_warns():
    compiled = ax.compile(lambda x, n: x + n)
    with pytest.warns(RuntimeWarning, match="recorded 33 times"):
        results = [compiled(np.zeros(1), n)[0] for n in range(40)]
    assert results == list(range(40))


def test_threads_share_a_function():
    compiled = ax.compile(diffuse)
    states = [[field((40, 40), seed=seed) for seed in (1, 2)] for _ in range(4)]

    def run(step, state):
        for _ in range(50):
            step(*state, 0.1)

    threads = [threading.Thread(target=run, args=(compiled, state)) for state in states[1:]]
    for thread in threads:
        thread.start()
    run(diffuse, states[0])
    for thread in threads:
        thread.join()
    assert_same(states[1:], [states[0]] * 3)
