"""Find the Array (SEERC 2019)."""

from interact import Problem
from judges.find_array.adversary import adaptive
from judges.find_array.generator import generate
from judges.find_array.rules import SIZES, fixed, parse, show
from strategies.find_array import best, textbook

problem = Problem(
    "find-array",
    summary="Recover distinct numbers from their shuffled pairwise differences",
    judges={"fixed": fixed, "adaptive": adaptive},
    solvers={"textbook": textbook.solve, "best": best.solve},
    generate=generate,
    parse=parse,
    show=show,
    sizes=SIZES,
    samples=["3\n1 2 5\n"],
)
