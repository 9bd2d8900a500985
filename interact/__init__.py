"""Join a solver to a judge through a channel, and say what happened."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from interact.api.bundling import bundle
    from interact.api.exporting import export
    from interact.api.fuzzing import fuzz
    from interact.api.playing import play
    from interact.api.replaying import replay
    from interact.api.running import run
    from interact.api.scaffolding import new
    from interact.api.serving import serve
    from interact.api.verifying import verify
    from interact.core.adversary import adaptive
    from interact.core.channel import Channel
    from interact.core.errors import (
        BadTest,
        EndOfInput,
        HarnessError,
        PresentationError,
        QueryLimitExceeded,
        Rejection,
        UsageError,
        VerdictError,
        WrongAnswer,
    )
    from interact.core.judge_channel import JudgeChannel
    from interact.core.problem import Problem
    from interact.core.result import Result
    from interact.core.scanner import Scanner
    from interact.core.transcript import Transcript
    from interact.core.verdict import Verdict
    from interact.report.html import write_report

__all__ = [
    "BadTest",
    "Channel",
    "EndOfInput",
    "HarnessError",
    "JudgeChannel",
    "PresentationError",
    "Problem",
    "QueryLimitExceeded",
    "Rejection",
    "Result",
    "Scanner",
    "Transcript",
    "UsageError",
    "Verdict",
    "VerdictError",
    "WrongAnswer",
    "adaptive",
    "bundle",
    "export",
    "fuzz",
    "new",
    "play",
    "replay",
    "run",
    "serve",
    "verify",
    "write_report",
]

# Names load on first use, so that pytest's plugin and a lone solver import only what they need.
_HOMES = {
    "BadTest": "core.errors",
    "Channel": "core.channel",
    "EndOfInput": "core.errors",
    "HarnessError": "core.errors",
    "JudgeChannel": "core.judge_channel",
    "PresentationError": "core.errors",
    "Problem": "core.problem",
    "QueryLimitExceeded": "core.errors",
    "Rejection": "core.errors",
    "Result": "core.result",
    "Scanner": "core.scanner",
    "Transcript": "core.transcript",
    "UsageError": "core.errors",
    "Verdict": "core.verdict",
    "VerdictError": "core.errors",
    "WrongAnswer": "core.errors",
    "adaptive": "core.adversary",
    "bundle": "api.bundling",
    "export": "api.exporting",
    "fuzz": "api.fuzzing",
    "new": "api.scaffolding",
    "play": "api.playing",
    "replay": "api.replaying",
    "run": "api.running",
    "serve": "api.serving",
    "verify": "api.verifying",
    "write_report": "report.html",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'interact' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"interact.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return __all__
