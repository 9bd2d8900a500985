"""Several cases in one match, each with its own budget: find the heavy coin in three weighings.

interact fuzz examples/several_cases.py --cases 200
"""

from random import Random

from interact import Channel, JudgeChannel, PresentationError, WrongAnswer


def generate(rng: Random) -> str:
    """A line for each case: the number of coins, and the heavy one."""
    sizes = [rng.randint(1, 27) for _ in range(rng.randint(1, 10))]
    return "".join(f"{n} {rng.randint(1, n)}\n" for n in sizes)


async def judge(ch: JudgeChannel, test: str) -> None:
    numbers = list(map(int, test.split()))
    await ch.send(len(numbers) // 2)
    for n, heavy in zip(numbers[::2], numbers[1::2], strict=True):
        ch.new_case()
        await ch.send(n)
        while await ch.read_word("?", "!") == "?":
            ch.count_query(limit=3)
            k = await ch.read_int(1, n // 2)
            left, right = await ch.read_ints(k, 1, n), await ch.read_ints(k, 1, n)
            if len({*left, *right}) < 2 * k:
                raise PresentationError("a coin is named twice")
            await ch.send("left" if heavy in left else "right" if heavy in right else "even")
        if await ch.read_int(1, n) != heavy:
            raise WrongAnswer(f"the heavy coin was {heavy}")


async def solve(ch: Channel) -> None:
    for _ in range(await ch.read_int()):
        coins = range(1, await ch.read_int() + 1)
        while len(coins) > 1:
            k = (len(coins) + 2) // 3
            thirds = {"left": coins[:k], "right": coins[k : 2 * k], "even": coins[2 * k :]}
            coins = thirds[await ch.query("?", k, thirds["left"], thirds["right"])]
        await ch.send("!", coins[0])
