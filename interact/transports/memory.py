"""Two coroutines in one process, as two plain tasks. This is the reference transport."""

from collections import deque
from collections.abc import Awaitable, Callable

from anyio.lowlevel import checkpoint

from interact.core.limits import MAX_UNREAD
from interact.core.tokens import Line
from interact.core.transport import Event
from interact.transports.backend import require_headroom

_BYTES_A_LINE = 8  # lines are not rendered here, so sizes are estimates
_HELD_BYTES_A_LINE = 24  # added for an unread line, which takes more room than its text


def _nothing() -> None:
    pass


class MemoryTransport:
    """One end of a connection in memory. ``join`` two of them."""

    peer: "MemoryTransport"
    put: Callable[[Line], None]
    wait: Callable[[], Awaitable[None]]

    def __init__(self, new_event: Callable[[], Event]) -> None:
        self.lines: deque[Line] = deque()
        self.ended = False
        self.put = self._put
        self.wait = self._wait
        self.new_event = new_event
        self.waiting = False  # a task is inside wait
        self.paused = False  # a task is inside pace
        self.sent = 0
        self.on_pace: Callable[[], None] = _nothing
        self.on_deadlock: Callable[[], None] = _nothing  # both ends wait, and nothing is unread
        self._arrival: Event | None = None  # to set when a line comes
        self._drained: Event | None = None  # to set when this end has read all
        self._lines_sent = 0
        self._abandoned = False

    def join(self, peer: "MemoryTransport") -> None:
        self.peer, peer.peer = peer, self

    @property
    def starved(self) -> bool:
        """A task waits here, and nothing has come for it."""
        return self.waiting and self._arrival is not None

    @property
    def undelivered(self) -> int:
        """About how many bytes the other end has yet to read."""
        average = self.sent // max(self._lines_sent, 1)
        return len(self.peer.lines) * (average + _HELD_BYTES_A_LINE)

    def _put(self, line: Line) -> None:
        peer = self.peer
        peer.lines.append(line)
        if peer._arrival is not None:
            require_headroom()
            peer._rouse()

    def _rouse(self) -> None:
        arrival, self._arrival = self._arrival, None
        if arrival is not None:
            arrival.set()

    async def _wait(self) -> None:
        if self.ended:
            return
        arrival = self.new_event()
        self._begin_waiting(arrival)
        try:
            await arrival.wait()
        finally:
            self.waiting, self._arrival = False, None

    def _begin_waiting(self, arrival: Event) -> None:
        self.waiting, self._arrival = True, arrival
        if self._drained is not None:
            self._drained.set()
        if self.peer._arrival is not None:
            self.on_deadlock()

    async def pace(self, lines: int, size: int) -> None:
        self._lines_sent += lines
        self.sent += size + lines * _BYTES_A_LINE
        peer = self.peer
        if peer._abandoned:
            peer.lines.clear()
        self.on_pace()
        self.paused = True
        try:
            if self.undelivered > MAX_UNREAD and not peer.waiting:
                peer._drained = peer._drained or self.new_event()
                await peer._drained.wait()
                peer._drained = None
            else:
                await checkpoint()
        finally:
            self.paused = False

    def close(self) -> None:
        self.peer.ended = True
        self.peer._rouse()

    def abandon(self) -> None:
        """This end will read no more."""
        self._abandoned = True
        if self._drained is not None:
            self._drained.set()
