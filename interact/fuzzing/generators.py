"""Turn draws into a test, and blame the generator for what goes wrong on the way."""

import inspect
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from interact.core.errors import BadTest, HarnessError, UsageError
from interact.core.problem import Problem, secret_of, text_of
from interact.core.text import escape, quote
from interact.fuzzing.draws import Draws, Overrun, Replay, Span
from interact.fuzzing.fresh import Fresh

_SPARE_DRAWS = 1024  # that edited draws may ask for, beyond those given
_UNNATURAL = 32  # bent draws that a plain Random would never give in a row


class Sample(NamedTuple):
    """A test, and the draws that make it."""

    test: str
    values: list[int]
    spans: list[Span]


class GeneratorError(HarnessError):
    """A generator crashed, or made something that is not a test."""


@dataclass(frozen=True, slots=True)
class FunctionGenerator:
    """``generate(rng)``, with its size already bound."""

    name: str
    function: Callable[[Draws], object]
    problem: Problem[Any] | None

    @classmethod
    def of(
        cls,
        name: str,
        function: Callable[..., object],
        problem: Problem[Any] | None,
        size: int | None,
    ) -> "FunctionGenerator":
        if inspect.iscoroutinefunction(function):
            raise UsageError(f'the generator {name} must be a plain "def", not "async def"')
        parameter = inspect.signature(function).parameters.get("size")
        if parameter is None and size is not None:
            raise UsageError(f'a size was given, but the generator {name} has no parameter "size"')
        if parameter is not None and (size is not None or parameter.default is parameter.empty):
            function = partial(function, size=size)
        return cls(name, function, problem)

    def make(self, rng: Draws) -> str:
        return text_of(self.problem, self.function(rng))

    def case(self, seed: int, index: int, plain: bool = False) -> tuple[str, Fresh]:
        """A campaign's test number ``index``. Raises ``GeneratorError``."""
        rng = Fresh(seed, index, plain=plain)
        try:
            return self.make(rng), rng
        except (Exception, SystemExit) as error:
            if rng.bent < _UNNATURAL:
                raise self.crashed(f"on case {index} of seed {seed}", error) from error
        # "Try 100 times to draw a new value" fails on a run of extremes, through no fault of its own.
        return self.case(seed, index, plain=True)

    def replay(self, values: Sequence[int | None], filler: Draws | None = None) -> Sample | None:
        """The test that edited draws make, or None if they make none."""
        rng = Replay(values, 2 * len(values) + _SPARE_DRAWS, filler)
        try:
            return Sample(self.make(rng), rng.values, rng.spans)
        except (Exception, SystemExit, Overrun):
            return None

    def is_valid(self, test: str) -> bool:
        try:
            secret_of(self.problem, test)
        except BadTest:
            return False
        return True

    def crashed(self, where: str, error: BaseException) -> Exception:
        if isinstance(error, UsageError) and not isinstance(error, BadTest):
            return UsageError(str(error))  # such as a size that the problem does not have
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals.get("__package__") == __package__:
            frames = frames.tb_next
        story = "".join(traceback.format_exception(type(error), error, frames)).rstrip()
        story = escape(story, keep="\n\t")
        return GeneratorError(f"the generator {self.name} failed {where}:\n{story}")


def invalid_test(name: str, where: str, test: str, error: BadTest) -> GeneratorError:
    return GeneratorError(
        f"the generator {name} made an invalid test {where}: {error}\nthe test: {quote(test, 200)}"
    )
