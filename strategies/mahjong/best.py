"""Mahjong in about 37 queries on uniform tests of n = 100, 60 on the empty set, and never over n.

Go from left to right, keeping every start of the hand that fits the replies (see ledger.py), and
never having asked more queries than there are counts known.

A block settles the next five counts p, q, r, s, t, whatever lies before them. Add r, s, q. The
triplets give those three unless they are 0 or 1, and the straights gained are

    r:  pq + qs + st        s:  q(r+1) + t(r+1+u)        q:  (r+1)(p+s+1) + p * known

On zeros that is all: three queries for five counts, which is the lower bound. Otherwise add the
first uncertain value. At most two such adds settle p, q, r, s: they give that value by its
triplets, and the rest by (q+1)(r+1+known) and the lines above. Then t(r+1+u) shows that t is 0,
or a sixth query gives both t and u.

A stride gambles what the blocks have saved. Among large counts, adding x gives its count and a
product whose few factorings are the next two, and later strides weed out the wrong ones: three
counts a query. It is taken only while the savings cover settling every doubt by plain adds.
"""

from __future__ import annotations

from collections.abc import Iterable

from interact import Channel
from strategies.mahjong.ledger import Ledger

_BLOCK = 5
_LARGE = 3  # a count that makes a stride worth trying
_CROWD = 12  # with more starts than this, thin them out before the next stride


async def solve(ch: Channel) -> None:
    n = await ch.read_int()
    ledger = Ledger(n, *await ch.read_ints(2))
    if n < _BLOCK:
        await _add_each(ch, ledger, [3, 1, 2, 1])  # as the textbook does
    while ledger.known < n:
        await (_block if ledger.known + _BLOCK <= n else _tail)(ch, ledger)
        await _strides(ch, ledger)
    await ch.send("!", ledger.hand())


async def _block(ch: Channel, ledger: Ledger) -> None:
    known = ledger.known
    await _add_each(ch, ledger, [known + 3, known + 4, known + 2])
    await _settle(ch, ledger, known + _BLOCK)


async def _strides(ch: Channel, ledger: Ledger) -> None:
    covered = 0
    # One query for the gamble, and one kept for the tail.
    while ledger.known < ledger.n and ledger.queries + ledger.doubt + 2 <= ledger.reach:
        covered = ledger.reach
        if covered < ledger.n and ledger.fits <= _CROWD and _among_large_counts(ledger):
            await _add(ch, ledger, covered + 1)
        elif ledger.fits > 1:
            await _add(ch, ledger, ledger.last_uncertain())  # wrong starts seldom agree on it
        else:
            break
    await _settle(ch, ledger, covered)


def _among_large_counts(ledger: Ledger) -> bool:
    last_three = [ledger.least(ledger.reach - back) for back in range(3)]
    return last_three[0] > 0 and max(last_three) >= _LARGE


async def _tail(ch: Channel, ledger: Ledger) -> None:
    """Settle the last few counts at a query each.

    With a tile at x-1, adding x shows whether x+1 is 0, and adding x+1 shows the rest. That first
    tile is there after a block that saved nothing, and is paid for after any other.
    """
    x = ledger.known
    await _add_each(ch, ledger, range(x if ledger.least(x - 1) else x - 1, ledger.n))


async def _settle(ch: Channel, ledger: Ledger, last: int) -> None:
    while ledger.known < last:
        await _add(ch, ledger, ledger.known + 1)


async def _add_each(ch: Channel, ledger: Ledger, values: Iterable[int]) -> None:
    for x in values:
        if ledger.known < ledger.n:
            await _add(ch, ledger, x)


async def _add(ch: Channel, ledger: Ledger, x: int) -> None:
    await ch.send("+", x)
    ledger.record(x, *await ch.read_ints(2))
