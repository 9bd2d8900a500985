"""A budget that random tests never break, and a search does.

    interact fuzz examples/sorting.py --cases 1500
    interact fuzz examples/sorting.py --cases 1500 --maximize queries

The judge hides 20 weights, and answers "? i j" with whether item i is the lighter. The solver is
a quicksort that needs about 70 questions on average, and 190 at its worst.
"""

from interact import Channel, JudgeChannel, WrongAnswer

ITEMS = 20
BUDGET = 160


def generate(rng):
    return " ".join(map(str, rng.sample(range(1, ITEMS + 1), ITEMS)))


async def judge(ch: JudgeChannel, secret: str) -> None:
    weights = [int(weight) for weight in secret.split()]
    await ch.send(n := len(weights))
    while await ch.read_word("?", "!") == "?":
        ch.count_query(BUDGET)
        i, j = await ch.read_ints(2, 1, n)
        await ch.send("<" if weights[i - 1] < weights[j - 1] else ">")
    if [weights[i - 1] for i in await ch.read_ints(n, 1, n)] != sorted(weights):
        raise WrongAnswer("the items are not in order of weight")


async def solve(ch: Channel) -> None:
    async def quicksort(items):
        if len(items) < 2:
            return items
        pivot = items.pop(len(items) // 2)
        lighter, heavier = [], []
        for item in items:
            (lighter if await ch.query("?", item, pivot) == "<" else heavier).append(item)
        return [*await quicksort(lighter), pivot, *await quicksort(heavier)]

    await ch.send("!", await quicksort(list(range(1, await ch.read_int() + 1))))
