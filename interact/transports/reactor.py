"""Call back when a match's descriptors are ready, and let its referee sleep in between."""

import select
import time
from collections.abc import Callable
from typing import ClassVar, TypeAlias

import anyio
from anyio.abc import TaskGroup

from interact.core.transport import Event
from interact.transports.backend import asyncio_loop, event_type

Callback: TypeAlias = Callable[[], None]

_SLICE_S = 0.004  # the longest run of work that keeps the event loop waiting
_LINGER_S = 0.004


class Reactor:
    """The portable reference: a task for each descriptor that is watched."""

    open_count: ClassVar[int] = 0  # matches under way in this process

    def __init__(self, tasks: TaskGroup) -> None:
        self.new_event = event_type()
        self._tasks = tasks
        self._watchers: dict[tuple[int, bool], anyio.CancelScope] = {}
        self._rung = False
        self._bell: Event | None = None
        self._slice_end = 0.0
        Reactor.open_count += 1

    def on_readable(self, fd: int, callback: Callback | None) -> None:
        """Call back whenever a read would not block. None stops that; do so before closing."""
        self._watch(fd, False, callback)

    def on_writable(self, fd: int, callback: Callback | None) -> None:
        self._watch(fd, True, callback)

    def poll(self) -> None:
        """Run the callbacks that are due, if that can be done without the event loop."""

    def linger(self) -> bool:
        """Like ``poll``, but it may wait a moment. True if a callback ran."""
        return False

    def overdue(self) -> bool:
        """True once in each slice of time: the caller should let the event loop run."""
        if time.monotonic() < self._slice_end:
            return False
        self.begin_slice()
        return True

    def begin_slice(self) -> None:
        self._slice_end = time.monotonic() + _SLICE_S

    def ring(self) -> None:
        """End the current ``sleep``, or else the next one."""
        self._rung = True
        if self._bell is not None:
            self._bell.set()

    async def sleep(self, seconds: float) -> None:
        """Run callbacks until ``ring`` is called, or for this long."""
        if not self._rung:
            self._bell = self.new_event()
            with anyio.move_on_after(seconds):
                await self._bell.wait()
        self._rung, self._bell = False, None

    def close(self) -> None:
        Reactor.open_count -= 1
        for scope in self._watchers.values():
            scope.cancel()

    def forget(self, fd: int) -> None:
        """Stop watching a descriptor that is about to be closed."""
        self._watch(fd, False, None)
        self._watch(fd, True, None)
        anyio.notify_closing(fd)

    def _watch(self, fd: int, writing: bool, callback: Callback | None) -> None:
        if (old := self._watchers.pop((fd, writing), None)) is not None:
            old.cancel()
        if callback is not None:
            scope = self._watchers[fd, writing] = anyio.CancelScope()
            self._tasks.start_soon(self._keep_watch, fd, writing, callback, scope)

    @staticmethod
    async def _keep_watch(
        fd: int, writing: bool, callback: Callback, scope: anyio.CancelScope
    ) -> None:
        wait = anyio.wait_writable if writing else anyio.wait_readable
        with scope:
            while not scope.cancel_called:
                try:
                    await wait(fd)
                except anyio.BusyResourceError:  # the watcher before this one is still leaving
                    await anyio.lowlevel.checkpoint()
                except anyio.ClosedResourceError:
                    return
                else:
                    if not scope.cancel_called:
                        callback()


class EpollReactor(Reactor):
    """The fast path on Linux: one epoll for the match, which is all that the event loop sees.

    A match that has the process to itself also waits in that epoll for a moment, because a reply
    that takes microseconds would otherwise cost a whole turn of the loop.
    """

    def __init__(self, tasks: TaskGroup) -> None:
        self._epoll = select.epoll()
        super().__init__(tasks)
        self._readers: dict[int, Callback] = {}
        self._writers: dict[int, Callback] = {}
        self._sleep: anyio.CancelScope | None = None
        self._ready = getattr(asyncio_loop(), "_ready", ())
        self._misses = self._skips = 0
        self.relaying = False  # callbacks alone keep the dialogue going

    def _watch(self, fd: int, writing: bool, callback: Callback | None) -> None:
        before = self._mask(fd)
        callbacks = self._writers if writing else self._readers
        if callback is None:
            callbacks.pop(fd, None)
        else:
            callbacks[fd] = callback
        after = self._mask(fd)
        if after and before:
            self._epoll.modify(fd, after)
        elif after:
            self._epoll.register(fd, after)
        elif before:
            self._epoll.unregister(fd)

    def _mask(self, fd: int) -> int:
        return select.EPOLLIN * (fd in self._readers) | select.EPOLLOUT * (fd in self._writers)

    def forget(self, fd: int) -> None:
        if self._mask(fd):
            self._readers.pop(fd, None)
            self._writers.pop(fd, None)
            self._epoll.unregister(fd)

    def poll(self) -> None:
        self._dispatch(self._epoll.poll(0, 16))

    def linger(self) -> bool:
        patient = Reactor.open_count == 1 and not self._ready and not self._skips
        events = self._epoll.poll(_LINGER_S if patient else 0, 16)
        if events:
            self._misses = 0
            self._dispatch(events)
            return True
        if patient:  # the other side is slow, or needs this very loop in order to answer
            self._misses = min(self._misses + 1, 12)
            self._skips = (1 << self._misses) - 1
        elif self._skips:
            self._skips -= 1
        return False

    def _dispatch(self, events: list[tuple[int, int]]) -> None:
        # An earlier callback may have dropped a later one, hence the look-ups.
        for fd, mask in events:
            if mask != select.EPOLLOUT and (reader := self._readers.get(fd)):
                reader()
            if mask != select.EPOLLIN and (writer := self._writers.get(fd)):
                writer()

    def ring(self) -> None:
        self._rung = True
        if self._sleep is not None:
            self._sleep.cancel()

    async def sleep(self, seconds: float) -> None:
        with anyio.move_on_after(seconds) as scope:
            while not self._rung:
                self._sleep = scope
                try:
                    await anyio.wait_readable(self._epoll.fileno())
                finally:
                    self._sleep = None
                self.poll()
                if self.relaying:
                    self.begin_slice()
                    while not self._rung and not self.overdue() and self.linger():
                        pass
        self._rung = False

    def close(self) -> None:
        super().close()
        self._epoll.close()


def new_reactor(tasks: TaskGroup, fast: bool = True) -> Reactor:
    return EpollReactor(tasks) if fast and hasattr(select, "epoll") else Reactor(tasks)
