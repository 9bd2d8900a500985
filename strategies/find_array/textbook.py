"""Find-array in at most 27 queries.

The largest difference over all positions (1 query) spans the two extremes, and a binary search
(8) finds a position that holds one: the pivot. Number the other positions from 1. For each bit of
that number, ask the positions that have it, with and without the pivot (16): what is left over is
their distances from the pivot. Those are distinct, so the bits under which a distance turns up
spell its position. Two values (2) fix the shift and the direction.
"""

from __future__ import annotations

from collections import Counter

from interact import Channel
from strategies.find_array.queries import ask_differences, ask_value

_FEW = 16  # up to here, asking for each value takes no more queries


async def solve(ch: Channel) -> None:
    n = await ch.read_int()
    if n <= _FEW:
        await ch.send(3, [await ask_value(ch, position) for position in range(n)])
        return
    pivot = await _find_extreme(ch, n)
    distances = await _find_distances(ch, n, pivot)
    origin = await ask_value(ch, pivot)
    direction = 1 if await ask_value(ch, (pivot + 1) % n) > origin else -1
    await ch.send(3, [origin + direction * distance for distance in distances])


async def _find_extreme(ch: Channel, n: int) -> int:
    """The last position of the shortest prefix that holds both extremes."""
    width = max(await ask_differences(ch, range(n)))
    short, enough = 1, n
    while enough - short > 1:
        length = (short + enough) // 2
        if max(await ask_differences(ch, range(length))) == width:
            enough = length
        else:
            short = length
    return enough - 1


async def _find_distances(ch: Channel, n: int, pivot: int) -> list[int]:
    others = [position for position in range(n) if position != pivot]
    numbers: Counter[int] = Counter()
    for bit in range(len(others).bit_length()):
        members = [position for number, position in enumerate(others, 1) if number >> bit & 1]
        with_pivot = Counter(await ask_differences(ch, [*members, pivot]))
        for distance in with_pivot - Counter(await ask_differences(ch, members)):
            numbers[distance] += 1 << bit
    distances = [0] * n
    for distance, number in numbers.items():
        distances[others[number - 1]] = distance
    return distances
