"""Majority in at most 2N + 6 queries: 204 for N = 99.

The two halves of the row have opposite majorities, so a binary search (8 queries) finds
neighbouring windows of N balls that differ. The N-1 balls that they share are balanced, and so are
the N-1 balls that neither holds. A balanced set plus one more ball has that ball's colour.
"""

from __future__ import annotations

from interact import Channel


async def solve(ch: Channel) -> None:
    n = await ch.read_int()
    balls = list(range(1, 2 * n + 1))
    first = await ch.query("?", balls[:n])
    lo, hi = 0, n  # the window that starts at lo is like the first; the one at hi is not
    while hi - lo > 1:
        mid = (lo + hi) // 2
        if await ch.query("?", balls[mid : mid + n]) == first:
            lo = mid
        else:
            hi = mid

    colours = {balls[lo]: first, balls[lo + n]: "Blue" if first == "Red" else "Red"}
    inside, outside = balls[hi : lo + n], balls[:lo] + balls[hi + n :]
    for unknown, balanced in (inside, outside), (outside, inside):
        for ball in unknown:
            colours[ball] = await ch.query("?", balanced, ball)
    await ch.send("!", "".join([colours[ball][0] for ball in balls]))
