"""The exact smallest test, for generators as people write them."""

import pytest

from interact.fuzzing.generators import FunctionGenerator, Sample
from interact.fuzzing.passes import shrink
from interact.fuzzing.shrinker import OutOfBudget, Shrinker


def line(*numbers):
    return " ".join(map(str, numbers))


def array(rng):
    n = rng.randint(1, 200)
    return line(n, *(rng.randint(0, 10**9) for _ in range(n)))


def signed(rng):
    return line(*(rng.randint(-1000, 1000) for _ in range(rng.randint(1, 30))))


def guess(rng):
    n = rng.randint(1, 10**6)
    return line(n, rng.randint(1, n))


def interval(rng):
    n = rng.randint(1, 1000)
    left = rng.randint(1, n)
    return line(n, left, rng.randint(left, n))


def permutation(rng):
    values = list(range(1, rng.randint(1, 60) + 1))
    rng.shuffle(values)
    return line(*values)


def subset(rng):
    return line(*rng.sample(range(10, 10**6), rng.randint(1, 40)))


def retried(rng):
    n, values = rng.randint(1, 20), []
    while len(values) < n:
        if (value := rng.randint(1, 50)) not in values:
            values.append(value)
    return line(*values)


def coin_ended(rng):
    values = []
    while rng.random() < 0.95:
        values.append(rng.randrange(100))
    return line(*values)


def two_arrays(rng):
    n = rng.randint(1, 40)
    return line(*[rng.randint(0, 30) for _ in range(n)], *[rng.randint(0, 31) for _ in range(n)])


def several_cases(rng):
    cases = [
        [rng.randint(0, 99) for _ in range(rng.randint(1, 9))] for _ in range(rng.randint(1, 9))
    ]
    return line(len(cases), *(line(len(case), *case) for case in cases))


def tree(rng):
    return line(*(rng.randint(1, node - 1) for node in range(2, rng.randint(2, 40) + 1)))


def families(rng):
    family, n = rng.choice(["zeros", "any"]), rng.randint(1, 50)
    return line(*([0] * n if family == "zeros" else [rng.randint(0, 9) for _ in range(n)]))


def odd_size(rng):
    while (n := rng.randint(1, 99)) % 2 == 0:
        pass
    return line(*rng.choices([0, 1, 2], weights=[1, 0, 1], k=n))


def scaled(rng):
    return line(int(rng.random() * 1000), round(rng.uniform(5, 50)), round(rng.gauss(7, 100)))


def depth(parents):
    depths = [0, 0]
    for parent in parents:
        depths.append(depths[parent] + 1)
    return max(depths)


CASES = {
    "anything": (array, lambda a: True, "1 0"),
    "a needle": (array, lambda a: max(a[1:]) >= 900_000_000, "1 900000000"),
    "a length": (array, lambda a: a[0] >= 5, "5 0 0 0 0 0"),
    "a descent": (array, lambda a: a[1:] != sorted(a[1:]), "2 1 0"),
    "a large sum": (signed, lambda a: sum(a) >= 1500, "501 999"),
    "a negative": (signed, lambda a: min(a) < -17, "-18"),
    "a repeat": (signed, lambda a: any(a.count(x) > 1 and x > 40 for x in a), "41 41"),
    "the upper bound": (guess, lambda a: a[0] == a[1] > 99, "100 100"),
    "odd and large": (guess, lambda a: a[1] > 1000 and a[1] % 2, "1001 1001"),
    "a wide interval": (interval, lambda a: a[2] - a[1] >= 37, "38 1 38"),
    "a sorted shuffle": (permutation, lambda a: len(a) >= 6, "1 2 3 4 5 6"),
    "the largest first": (permutation, lambda a: a[0] == len(a) > 3, "4 1 2 3"),
    "a sorted sample": (subset, lambda a: len(a) >= 4, "10 11 12 13"),
    "a retry loop": (retried, lambda a: len(a) >= 4, "1 2 3 4"),
    "a coin": (coin_ended, lambda a: sum(x > 50 for x in a) >= 2, "51 51"),
    "parallel lists": (
        two_arrays,
        lambda a: (17, 23) in zip(a, a[len(a) // 2 :], strict=False),
        "17 23",
    ),
    "nested lengths": (several_cases, lambda a: 77 in a, "1 1 77"),
    "a deep tree": (tree, lambda a: depth(a) >= 4, "1 2 3 4"),
    "a cheap family": (families, lambda a: len(a) > 30 or 7 in a, "7"),
    "weights": (odd_size, lambda a: sum(a) >= 4, "0 2 2"),
    "real numbers": (scaled, lambda a: a[0] >= 123, "123 5 7"),
}


def first_failure(generator, fails, seed):
    # Past the opening, whose tests are small already.
    for index in range(100, 20_000):
        test, rng = generator.case(seed, index)
        if fails(test):
            return Sample(test, rng.values, rng.spans)
    raise AssertionError("nothing failed")


def shrinker_for(generate, predicate, seed, seconds=1000):
    def fails(test):
        return predicate([int(token) for token in test.split()])

    async def still_fails(test):
        return fails(test)

    generator = FunctionGenerator("generate", generate, None)
    return Shrinker(generator, first_failure(generator, fails, seed), still_fails, seconds)


@pytest.mark.asyncio
@pytest.mark.parametrize("name", CASES)
async def test_ends_on_the_smallest_test(name):
    generate, predicate, smallest = CASES[name]
    for seed in range(3):
        shrinker = shrinker_for(generate, predicate, seed)
        await shrink(shrinker)
        assert shrinker.best.test == smallest, f"seed {seed}"


@pytest.mark.asyncio
async def test_draws_that_crash_the_generator_are_passed_over():
    def generate(rng):
        return line(1000 // (rng.randint(0, 1000) // 10), "0")

    shrinker = shrinker_for(generate, lambda a: True, seed=1)
    await shrink(shrinker)
    assert shrinker.best.test.endswith(" 0")


@pytest.mark.asyncio
async def test_stops_when_its_time_is_up():
    with pytest.raises(OutOfBudget, match="time"):
        await shrink(shrinker_for(array, lambda a: True, seed=0, seconds=-1))
