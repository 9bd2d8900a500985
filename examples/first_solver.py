"""A first solver: Find the Array, by asking for each element. It is right up to n = 30.

interact run find-array --solver examples/first_solver.py:solve --size 3
"""

from interact import Channel


async def solve(ch: Channel) -> None:
    n = await ch.read_int()
    values = [await ch.query(1, position) for position in range(1, n + 1)]
    await ch.send(3, values)
