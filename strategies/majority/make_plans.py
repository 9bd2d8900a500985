"""Search for the plans in plans.py, and print that file. It takes about ten seconds.

python -m strategies.majority.make_plans > strategies/majority/plans.py
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from math import comb
from textwrap import wrap

from strategies.majority.puzzle import ENDGAME, Puzzle, how_many, sides_of

_N = 99
_SHORTCUTS = 50  # questions tried for one after which plain ones do
_TRIES = 4  # questions tried at a step before going back

_HEADER = '''"""The steps of each puzzle at which the plain question would take too long.

Written by make_plans.py. An entry is path:balls:reds in hexadecimal. The path is 1 followed by a
bit for each reply so far, and the question is "are at least ``reds`` of these ``balls`` red?".
"""

PLANS = {
'''


def puzzles() -> Iterator[tuple[Puzzle, int]]:
    """Each puzzle that N = 99 must solve quickly, with the questions that it may take."""
    for reds in range(ENDGAME + 1):
        roomy = comb(ENDGAME, reds) * 5 // 4  # a lopsided count can do with fewer questions
        yield Puzzle.of_count(ENDGAME, reds), min(ENDGAME - 2, roomy.bit_length())
    searches = list(_searches([(0, _N)]))
    longest = max(map(len, searches))
    shapes = (sorted(map(tuple, sides_of(search))) for search in searches if len(search) == longest)
    for sides in sorted(set(map(tuple, shapes))):
        puzzle = Puzzle.of_leads(sides)
        yield puzzle, puzzle.size - 1


def _searches(intervals: list[tuple[int, int]]) -> Iterator[list[tuple[int, int]]]:
    """Every way in which the binary search can go on."""
    lo, hi = intervals[-1]
    if hi - lo == 1:
        yield intervals
    else:
        mid = (lo + hi) // 2
        yield from _searches([*intervals, (lo, mid)])
        yield from _searches([*intervals, (mid, hi)])


class _Search:
    def __init__(self, puzzle: Puzzle) -> None:
        self._puzzle = puzzle

    def plan(self, limit: int) -> list[tuple[int, int, int]]:
        puzzle = self._puzzle
        questions: dict[int, tuple[int, int]] = {}
        for balls in sorted(range(1 << puzzle.size), key=how_many):
            for reds in range(1, how_many(balls) + 1):
                questions.setdefault(puzzle.yes(balls, reds), (balls, reds))
        plan = self._plan(puzzle.colourings, limit, 1, questions)
        if plan is None:
            raise RuntimeError(f"found no plan of {limit} questions for {puzzle.name}")
        return sorted(plan)

    def _plan(
        self, left: int, limit: int, path: int, questions: dict[int, tuple[int, int]]
    ) -> list[tuple[int, int, int]] | None:
        """``questions`` are keyed by the colourings that answer yes, the simplest first."""
        if self._is_plain(left, limit):
            return []
        distinct: dict[int, tuple[int, int]] = {}
        for yes, question in questions.items():
            distinct.setdefault(yes & left, question)
        count, half = how_many(left), 1 << (limit - 1)
        most = min(half, count - 1)
        possible = [yes for yes in distinct if count - most <= how_many(yes) <= most]
        for yes in possible[:_SHORTCUTS]:
            if self._is_plain(yes, limit - 1) and self._is_plain(left ^ yes, limit - 1):
                return [(path, *distinct[yes])]
        # A simple question that is nearly even leaves an easier puzzle than one that is exactly so.
        tolerance = (2 * half - count) // 4
        possible.sort(key=lambda yes: max(tolerance, abs(2 * how_many(yes) - count)))
        for yes in islice(self._unlike(possible), _TRIES):
            if_yes = self._plan(yes, limit - 1, 2 * path + 1, distinct)
            if_no = (
                None if if_yes is None else self._plan(left ^ yes, limit - 1, 2 * path, distinct)
            )
            if if_yes is not None and if_no is not None:
                plain = distinct[yes] == self._puzzle.plain_question(left)
                return if_yes + if_no + ([] if plain else [(path, *distinct[yes])])
        return None

    def _unlike(self, sets: list[int]) -> Iterator[int]:
        """Skip the sets that look like an earlier one with the balls in another order."""
        seen = set()
        for colourings in sets:
            look = tuple(sorted(self._puzzle.red_counts(colourings)))
            if look not in seen:
                seen.add(look)
                yield colourings

    def _is_plain(self, left: int, limit: int) -> bool:
        count = how_many(left)
        if count <= 2 or count > 1 << limit:
            return count <= 1 << limit
        yes = left & self._puzzle.yes(*self._puzzle.plain_question(left))
        return self._is_plain(yes, limit - 1) and self._is_plain(left ^ yes, limit - 1)


def find_plan(puzzle: Puzzle, limit: int) -> list[str]:
    return [":".join(f"{x:x}" for x in step) for step in _Search(puzzle).plan(limit)]


def _source() -> str:
    text = _HEADER
    for puzzle, limit in puzzles():
        if steps := find_plan(puzzle, limit):
            lines = "".join(f'        "{line} "\n' for line in wrap(" ".join(steps), 88))
            text += f'    "{puzzle.name}": (\n{lines}    ),\n'
    return text + "}  # fmt: skip\n"


if __name__ == "__main__":
    print(_source(), end="")
