"""The number-guessing problem that many tests play."""

from interact import WrongAnswer


async def solve(ch):
    lo, hi = 1, await ch.read_int()
    while lo < hi:
        mid = (lo + hi) // 2
        if await ch.query("?", mid) == "<=":
            hi = mid
        else:
            lo = mid + 1
    await ch.send("!", lo)


async def judge(ch, secret):
    n, x = map(int, secret.split())
    await ch.send(n)
    while await ch.read_word("?", "!") == "?":
        ch.count_query(limit=30)
        await ch.send("<=" if x <= await ch.read_int(1, n) else ">")
    if await ch.read_int(1, n) != x:
        raise WrongAnswer(f"the number was {x}")


def generate(rng):
    n = rng.randint(1, 1000)
    return f"{n} {rng.randint(1, n)}"
