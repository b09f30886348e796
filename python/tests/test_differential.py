"""A fixed set of random programs. run_differential.py runs more of them."""

import pytest

import ambidex as ax
from differential.program import Program, difference

SEEDS_PER_TEST = 25


@pytest.mark.parametrize("first_seed", range(0, 4 * SEEDS_PER_TEST, SEEDS_PER_TEST))
@pytest.mark.parametrize("library", ["ambidex", "ambidex.numpy", "compiled ambidex.numpy"])
def test_random_programs_agree_with_numpy(first_seed, library):
    for seed in range(first_seed, first_seed + SEEDS_PER_TEST):
        if script := difference(seed, library):
            pytest.fail(script, pytrace=False)


def test_programs_repeat_statements_with_moving_rows():
    programs = [Program(seed) for seed in range(12)]
    for program in programs:
        program.play()
    assert sum(program.repeated_steps for program in programs) > 100
    assert any("i) %" in line and "+=" in line for program in programs for line in program.twins.lines)


def test_most_statements_compile():
    programs = [Program(seed, "compiled ambidex.numpy") for seed in range(12)]
    for program in programs:
        program.play()
    assert 2 * sum(x.twins.compiled_lines for x in programs) > sum(len(x.twins.lines) for x in programs)


def test_a_wrong_result_is_reported_as_a_script_that_shows_it(monkeypatch):
    monkeypatch.setattr(ax, "flip", lambda x, axis: x)
    script = next(filter(None, map(difference, range(100))))
    with pytest.raises(AssertionError, match="not equal"):
        exec(script, {})
    monkeypatch.undo()
    exec(script, {})
