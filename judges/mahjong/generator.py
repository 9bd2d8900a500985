"""Tests of mahjong. A family maps n to a hand."""

from collections.abc import Callable, Iterator
from itertools import product
from random import Random

from judges.draws import check_size, draw_size
from judges.mahjong.rules import SIZES, show


def generate(rng: Random, size: int | None = None) -> str:
    n = draw_size(rng, SIZES, size)
    return of_family(rng.choice(_CHOICES), rng, n)


def of_family(family: str, rng: Random, n: int) -> str:
    return show(FAMILIES[family](rng, n))


def every_test(size: int) -> Iterator[str]:
    n = check_size(SIZES, size)
    return map(show, product(range(n + 1), repeat=n))


def _counts(rng: Random, length: int, most: int) -> list[int]:
    return [rng.randint(0, most) for _ in range(length)]


def _sparse(rng: Random, n: int) -> list[int]:
    hand = [0] * n
    for _ in range(rng.randint(1, max(2, n // 5))):
        hand[rng.randrange(n)] = rng.randint(1, n)
    return hand


def _runs_of_zeros(rng: Random, n: int) -> list[int]:
    hand: list[int] = []
    while len(hand) < n:
        hand += [0] * rng.randint(0, 6)
        hand += [rng.randint(1, n) for _ in range(rng.randint(1, 6))]
    return hand[:n]


def _zeros_at_an_end(rng: Random, n: int) -> list[int]:
    zeros = rng.randint(1, n // 2)
    left, right = rng.choice([(zeros, 0), (0, zeros), (zeros, min(zeros, n - zeros - 1))])
    return [0] * left + [rng.randint(1, n) for _ in range(n - left - right)] + [0] * right


FAMILIES: dict[str, Callable[[Random, int], list[int]]] = {
    "uniform": lambda rng, n: _counts(rng, n, n),
    "all zero": lambda rng, n: [0] * n,
    "only 0 and 1": lambda rng, n: _counts(rng, n, 1),
    "small counts": lambda rng, n: _counts(rng, n, 3),
    "sparse": _sparse,
    "runs of zeros": _runs_of_zeros,
    "zeros at an end": _zeros_at_an_end,
    "all n": lambda rng, n: [n] * n,
}
_CHOICES = [name for name in FAMILIES for _ in range(1 if name.startswith("all") else 3)]
