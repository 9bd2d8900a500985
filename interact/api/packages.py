"""A package as the problem: its judge, limits, tests and submissions become the defaults."""

from collections.abc import Sequence
from dataclasses import replace

import anyio

from interact.core.errors import UsageError
from interact.core.problem import Problem
from interact.core.text import plural
from interact.formats.making import make_cases
from interact.formats.opening import load_package
from interact.formats.package import Package
from interact.referee.players import Case, CoroutinePlayer, Player, ProgramPlayer, Rules
from interact.resolve.players import JudgeSpec, SolverSpec, find_judge, find_solver
from interact.resolve.rules import MatchOptions, make_rules


class PackageProblem:
    """The copies of its programs last as long as this does."""

    def __init__(self, location: str) -> None:
        self._location = location
        self._package: Package = load_package(location)
        self.problem = Problem[str](self._package.name, judges={})
        self.notes: tuple[str, ...] = ()

    def judge(self, spec: JudgeSpec) -> Player:
        if spec is None:
            return ProgramPlayer(f"the judge of {self._location}", self._package.judge)
        return find_judge(spec, None)

    def solver(self, spec: SolverSpec) -> Player:
        named = (entry for entry in self._package.submissions if entry.name == spec)
        submission = self._package.main_submission() if spec is None else next(named, None)
        if submission is None:
            return find_solver(spec, self.problem)
        return ProgramPlayer(submission.name, submission.program)

    def rules(self, solver: Player | None, judge: Player, given: MatchOptions) -> Rules:
        package = self._package
        is_own = isinstance(judge, ProgramPlayer) and judge.program is package.judge
        options: MatchOptions = {
            "time_limit": package.timing.limit,
            "judge_time_limit": package.judge_seconds,
            "output_limit": package.output_mb,
        }
        if not isinstance(solver, CoroutinePlayer | None) or given.get("via") == "pipe":
            options["memory_limit"] = package.memory_mb
        if is_own:
            options |= {"convention": package.convention, "passes": package.passes}
        options |= {key: value for key, value in given.items() if value is not None}  # type: ignore[typeddict-item]
        rules = make_rules(solver, judge, **options)
        if not is_own:
            return rules
        # A test from elsewhere gets the flags of the package's last, if every test has some.
        flags = package.tests[-1].judge_args if all(t.judge_args for t in package.tests) else ()
        return replace(rules, checker=rules.checker or package.checker, judge_args=flags)

    async def cases(self) -> Sequence[Case]:
        cases = await make_cases(self._package, anyio.Semaphore(4))
        if skipped := [test for test in self._package.tests if test.skipped]:
            first = f"{skipped[0].name}: {skipped[0].skipped}"
            if not cases:
                raise UsageError(f"{self._location}: no test can be made; {first}")
            self.notes = (f"{plural(len(skipped), 'test')} skipped, such as {first}",)
        return cases
