"""The fast path between two coroutines on asyncio: hand over, don't schedule.

A switch through the event loop costs several times the rest of a round trip. So when the judge
would wait for a solver that is parked in a read, the judge runs the solver's coroutine itself,
until that is parked again.

The solver still owns a task, because any async code must work in it. It is stepped inside its
own ``Context`` and with its task made current, through the hooks that asyncio offers to
third-party tasks. Whatever else it awaits is given back to that task. Only the judge steps: a
judge's stack is shallow, whereas a recursive solver would take the judge's recursion budget.
"""

import asyncio
import contextvars
import functools
import sys
import traceback
import types
from collections.abc import Awaitable, Callable, Coroutine, Generator
from typing import Any

from interact.transports.memory import MemoryTransport

_enter_task = asyncio._enter_task
_leave_task = asyncio._leave_task
# Before 3.12, current_task is a Python function around this dictionary.
_current_task: Callable[[asyncio.AbstractEventLoop], Any] = (
    asyncio.current_task if sys.version_info >= (3, 12) else asyncio.tasks._current_tasks.get  # type: ignore[attr-defined, unused-ignore]
)

_PARKED = object()  # what the solver's coroutine yields when it has nothing to read


class _Yielding:
    """An awaitable that runs no Python code."""

    __slots__ = ("__await__",)

    def __init__(self, *values: object) -> None:
        self.__await__: Callable[[], Any] = values.__iter__


_PARK = _Yielding(_PARKED)
_GO_ON = _Yielding()


@functools.cache
def is_available() -> bool:
    """Try the hooks, the first time that this is called from inside a task."""
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    try:
        if task is None or _current_task(loop) is not task or not hasattr(task, "_must_cancel"):
            return False
        _leave_task(loop, task)
    except (RuntimeError, TypeError):
        return False
    left = asyncio.current_task() is None
    _enter_task(loop, task)
    return left and asyncio.current_task() is task


class _Finished:
    """How the solver's coroutine ended while the judge was stepping it."""

    def __init__(self, error: BaseException) -> None:
        self.error = error


class SteppedTransport(MemoryTransport):
    """The solver's end. Its main coroutine runs under ``drive``; its other tasks wait plainly."""

    _step: Callable[[], object]

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__(asyncio.Event)
        self.wait = self._park
        self._loop = loop
        self._task: Any = object()
        self._bed: asyncio.Future[None] | None = None  # what the task waits on while parked
        self._request: object = None  # what the coroutine last yielded
        self._steppable = False

    def _park(self) -> Awaitable[None]:
        if _current_task(self._loop) is self._task and not self.ended:
            return _PARK
        return self._wait()

    def set(self) -> None:
        """A line has come. Wake the task, though the judge will usually get there first."""
        if self._bed is not None and not self._bed.done():
            self._bed.set_result(None)
            self._steppable = True

    @types.coroutine
    def drive(self, coroutine: Coroutine[Any, Any, object]) -> Generator[Any, None, None]:
        """Do what a task does for its coroutine, but let the judge step it while it is parked."""
        self._task = asyncio.current_task()
        run: Callable[..., object] = contextvars.copy_context().run
        self._step = functools.partial(run, coroutine.send, None)
        error: BaseException | None = None
        while True:
            try:
                request = self._step() if error is None else run(coroutine.throw, error)
            except StopIteration:
                return
            error = None
            if request is _PARKED:
                request, error = yield from self._lie_parked()
                if isinstance(request, _Finished):
                    if isinstance(request.error, StopIteration):
                        return
                    raise request.error
                if request is _PARKED:
                    continue
                if asyncio.isfuture(request):
                    request._asyncio_future_blocking = True  # another awaiter may have cleared it
                    if error is not None and request.cancel(*error.args[:1]):
                        error = None  # as Task.cancel does, leave it to the awaited future
                if error is not None:
                    continue
            try:
                yield request
            except BaseException as thrown:
                error = thrown

    def _lie_parked(self) -> Generator[Any, None, tuple[object, BaseException | None]]:
        self._request = _PARKED
        self._bed = self._loop.create_future()
        self._begin_waiting(self)
        try:
            yield from self._bed
        except BaseException as error:
            return self._request, error
        finally:
            self._steppable = self.waiting = False
            self._bed = None
            if self._arrival is self:
                self._arrival = None
        return self._request, None


class SteppingTransport(MemoryTransport):
    """The judge's end."""

    peer: SteppedTransport

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__(asyncio.Event)
        self.wait = self._step_solver
        self._loop = loop

    def _step_solver(self) -> Awaitable[None]:
        solver = self.peer
        task = solver._task
        # A cancellation that is on its way must meet the read that it was aimed at.
        if not solver._steppable or task._must_cancel or sys.exception() is not None:
            return self._wait()
        loop, unread = self._loop, len(self.lines)
        judge_task = _current_task(loop)
        _leave_task(loop, judge_task)
        _enter_task(loop, task)
        try:
            request = solver._step()
        except BaseException as error:
            request = _Finished(error)
        finally:
            _leave_task(loop, task)
            _enter_task(loop, judge_task)
        if request is not _PARKED:
            solver._request, solver._steppable, solver.waiting = request, False, False
            _claim_overflow(request)
        return _GO_ON if len(self.lines) > unread else self._wait()


def _claim_overflow(request: object) -> None:
    """A solver that overflowed the stack on top of a runaway judge is not to blame."""
    if isinstance(request, _Finished) and isinstance(request.error, RecursionError):
        depth = sum(1 for _ in traceback.walk_stack(None))
        if depth > sys.getrecursionlimit() // 2:
            raise RecursionError("maximum recursion depth exceeded")
