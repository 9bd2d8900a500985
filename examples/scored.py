"""A scored problem: get close to a hidden point with eight questions, "is it left of y?".

interact fuzz examples/scored.py --cases 200 --minimize score
"""

from random import Random

from interact import Channel, JudgeChannel


def generate(rng: Random) -> str:
    return f"{rng.random():.6f}\n"


async def judge(ch: JudgeChannel, test: str) -> None:
    point = float(test)
    while await ch.read_word("?", "!") == "?":
        ch.count_query(limit=8)
        await ch.send("yes" if point < await ch.read_float(0, 1) else "no")
    miss = abs(await ch.read_float(0, 1) - point)
    ch.set_score(round(100 / (1 + 1000 * miss), 2))


async def solve(ch: Channel) -> None:
    lo, hi = 0.0, 1.0
    for _ in range(8):
        mid = (lo + hi) / 2
        lo, hi = (lo, mid) if await ch.query("?", mid) == "yes" else (mid, hi)
    await ch.send("!", (lo + hi) / 2)
