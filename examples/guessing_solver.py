"""A solver that passes a fixed test by luck, and the adaptive judges that catch it.

python examples/guessing_solver.py
interact run mahjong --solver examples/guessing_solver.py:solve --judge adaptive --size 5
"""

import asyncio
from itertools import product
from math import isqrt

from interact import Channel, adaptive, run
from judges.mahjong import problem


async def solve(ch: Channel) -> None:
    """Read each count of mahjong from the triplets that one more tile makes."""
    n = await ch.read_int()
    triplets, _ = await ch.read_ints(2)
    counts = []
    for x in range(1, n + 1):
        await ch.send("+", x)
        before, (triplets, _) = triplets, await ch.read_ints(2)
        pairs = triplets - before
        counts.append(isqrt(2 * pairs) + 1 if pairs else 0)  # the guess: it could be 1
    await ch.send("!", counts)


async def main() -> None:
    test = "5\n2 0 0 2 0\n"
    print("fixed:", (await run(solve, "fixed", test, problem=problem)).verdict)

    caught = await run(solve, "adaptive", test, problem=problem)
    print(f"adaptive: {caught.verdict}, {caught.message}")
    assert caught.witness is not None
    replayed = await run(solve, "fixed", caught.witness, problem=problem)
    print(f"fixed, on the witness {problem.parse(caught.witness)}: {replayed.verdict}")

    # Any fixed judge becomes adaptive, given tests to choose from.
    judge = adaptive(problem.judges["fixed"], product(range(4), repeat=5), problem=problem)
    caught = await run(solve, judge, test, problem=problem)
    print(f"adaptive over 1,024 tests: {caught.verdict}, {caught.message}")


if __name__ == "__main__":
    asyncio.run(main())
