"""Whole programs: statements, loops of them, and comparisons."""

import random

import numpy as np

from differential.statements import Statements
from differential.twins import CompiledTwins, Twins

# A program's arrays have about as many elements as a square with a side from one of these ranges.
SIDE_WEIGHTS = {(1, 6): 3, (4, 31): 3, (30, 36): 3, (100, 330): 4, (500, 1000): 1}
MOST_LIVE = 10
STRAIGHT_WEIGHTS = {
    Statements.create: 1,
    Statements.view: 6,
    Statements.elementwise: 5,
    Statements.convert: 0.4,
    Statements.along_axes: 3,
    Statements.shifted: 1.5,
    Statements.product: 1,
    Statements.write: 8,
    Statements.write_two_rows: 0.5,
    Statements.hold: 1,
    Statements.through_numpy: 0.5,
}
LOOP_WEIGHTS = {
    Statements.view: 2,
    Statements.elementwise: 3,
    Statements.convert: 0.3,
    Statements.along_axes: 1.5,
    Statements.shifted: 1,
    Statements.product: 0.5,
    Statements.write: 4,
    Statements.write_two_rows: 1,
    Statements.advance: 2,
    Statements.hold: 2.5,
    Statements.evaluate: 1.5,
}


class Program:
    """The program of one seed. It is drawn as it runs, so that each statement suits the arrays."""

    def __init__(self, seed, library="ambidex"):
        self.random = random.Random(seed)
        is_compiled = library.startswith("compiled ")
        self.twins = (CompiledTwins if is_compiled else Twins)(seed, library.removeprefix("compiled "))
        self.side = self.random.randint(*self.weighted(SIDE_WEIGHTS))
        self.statements = Statements(self.random, self.twins, self.side)
        self.pieces = self.statements.pieces
        self.live, self.held = self.statements.live, self.statements.held
        self.repeated_steps = 0

    def weighted(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]

    def draw(self, kind):
        """Draws a statement and runs it. Returns its step, or None if it was left out."""
        step = kind(
            self.statements, self.random.choice(self.live[-3:] if self.pieces.chance(0.5) else self.live)
        )
        return step if step is not None and step() else None

    def start_turn(self, turn):
        self.twins.run(f"i, s, t = {turn}, {self.random.randint(0, 3)}, {float(self.random.randint(1, 3))}")

    def loop(self):
        """A few statements with a write among them, repeated. The script shows the loop unrolled."""
        kinds = [self.weighted(LOOP_WEIGHTS) for _ in range(self.random.randint(0, 5))]
        kinds.insert(self.random.randint(0, len(kinds)), Statements.write)
        self.start_turn(0)
        self.pieces.in_loop = True
        body = [step for kind in kinds if (step := self.draw(kind))]
        self.pieces.in_loop = False
        # A long loop outgrows the limits on pending work.
        is_long = self.side < 200 and self.pieces.chance(0.15)
        turns = self.random.randint(30, 90) if is_long else self.random.randint(3, 7)
        for turn in range(1, turns if body else 0):
            self.start_turn(turn)
            self.repeated_steps += sum(step() for step in body)

    def drop(self):
        names = self.held if self.held and self.pieces.chance(0.3) else self.live
        self.twins.run(f"del {names.pop(self.random.randrange(len(names)))}")

    def compare(self):
        if self.live and self.pieces.chance(0.3):
            self.twins.run(f"xp is np or ambidex.eval({', '.join(self.live)})")
        names = self.live + self.held
        self.twins.compare(self.random.sample(names, len(names)))

    def straight(self):
        self.draw(self.weighted(STRAIGHT_WEIGHTS))

    def play(self):
        """Raises an exception if Ambidex does, or if an array differs."""
        weights = {self.straight: 26, self.loop: 1.5, self.drop: 2, self.compare: 1}
        with np.errstate(all="ignore"):
            for _ in range(self.random.randint(12, 60)):
                if not self.live:
                    self.statements.create()()
                elif len(self.live) > MOST_LIVE:
                    self.drop()
                else:
                    self.weighted(weights)()
            self.compare()


def difference(seed, library="ambidex"):
    """None if the libraries agree on the seed's program, or else the program as a script that shows it."""
    program = Program(seed, library)
    try:
        program.play()
    except Exception as error:
        summary = f"# seed {seed}: {type(error).__name__}: {error}".replace("\n", " ")
        return f"{summary}\n{program.twins.script()}"
    return None
