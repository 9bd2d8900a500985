"""The few things that differ between asyncio and trio, at their native speed."""

import asyncio
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from interact.core.transport import Event

_HEADROOM = 100  # frames


def asyncio_loop() -> asyncio.AbstractEventLoop | None:
    """The running asyncio loop, or None under trio (also when it is a guest of asyncio)."""
    loop = asyncio._get_running_loop()
    return loop if loop is not None and asyncio.current_task(loop) is not None else None


def event_type() -> Callable[[], Event]:
    """The running backend's own event: anyio's wrapper would double the cost of a switch."""
    if asyncio_loop() is not None:
        return asyncio.Event
    import trio

    return trio.Event


def require_headroom() -> None:
    """Overflow the stack now, if that is near: inside the event loop's code it loses wake-ups."""
    try:
        sys._getframe(max(sys.getrecursionlimit() - _HEADROOM, _HEADROOM))
    except ValueError:
        return
    raise RecursionError("maximum recursion depth exceeded")


def sole_error(error: BaseException) -> BaseException:
    """The exception inside groups that hold nothing else."""
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    return error


@contextmanager
def ungrouped() -> Iterator[None]:
    """Around a task group: raise its first error as itself, so that no user meets a group."""
    try:
        yield
    except BaseExceptionGroup as group:
        error: BaseException = group.subgroup(KeyboardInterrupt) or group
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
    else:
        return
    raise error
