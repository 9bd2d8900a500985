"""A coroutine's end of a pipe or a socket."""

from collections import deque
from collections.abc import Awaitable, Callable

from anyio.lowlevel import checkpoint

from interact.core.limits import MAX_LINE, MAX_UNREAD
from interact.core.splitter import LineSplitter, LineTooLong
from interact.core.tokens import Line, encode, render
from interact.core.transport import Event
from interact.transports.backend import require_headroom
from interact.transports.flows import CHUNK, Inlet, Outlet
from interact.transports.reactor import Callback, Reactor


def _ignore(*_: object) -> None:
    pass


class StreamTransport:
    """Lines over an inlet and an outlet.

    Bytes are taken from the inlet as they come, so the other side never blocks on a full pipe,
    but they become lines only when the channel waits for more. So ``ended`` also tells that the
    reader has asked for more than there was.
    """

    put: Callable[[Line], None]
    wait: Callable[[], Awaitable[None]]

    def __init__(
        self,
        reactor: Reactor,
        inlet: Inlet,
        outlet: Outlet,
        *,
        max_line: int = MAX_LINE,
        max_unread: int = MAX_UNREAD,
    ) -> None:
        self.lines: deque[Line] = deque()
        self.ended = False
        self.put = self._put
        self.wait = self._wait
        self.new_event = reactor.new_event
        self.paused = False
        self.on_pace: Callback = _ignore
        self.on_close: Callback = outlet.close
        self.on_read: Callable[[bytes], None] | None = None
        self.on_long_line: Callback = _ignore
        self.on_flood: Callback = inlet.pause  # more than max_unread is waiting to be read
        self._reactor = reactor
        self._inlet = inlet
        self._outlet = outlet
        self._max_unread = max_unread
        self._splitter = LineSplitter(max_line)
        self._backlog: deque[bytes] = deque()
        self._backlog_size = 0
        self._arrival: Event | None = None
        self._drained: Event | None = None
        inlet.on_data, inlet.on_end = self._receive, self._rouse
        outlet.on_drained = self._on_drained
        inlet.resume()

    @property
    def starved(self) -> bool:
        return self._arrival is not None and not self._outlet.pending

    @property
    def sent(self) -> int:
        return self._outlet.written

    @property
    def undelivered(self) -> int:
        return self._outlet.pending

    @property
    def unfinished_token(self) -> str:
        return self._splitter.unfinished_token

    def _put(self, line: Line) -> None:
        self._outlet.write(encode(render(line) + "\n"))

    def _receive(self, data: bytes) -> None:
        backlog = self._backlog
        if backlog and len(backlog[-1]) < 1024:
            backlog[-1] += data  # many small pieces would take far more room than is counted
        else:
            backlog.append(data)
        self._backlog_size += len(data)
        if self._backlog_size > self._max_unread:
            self.on_flood()
        if self._arrival is not None:
            self._rouse()

    def _rouse(self) -> None:
        arrival, self._arrival = self._arrival, None
        if arrival is not None:
            arrival.set()

    async def _wait(self) -> None:
        backlog, inlet, reactor = self._backlog, self._inlet, self._reactor
        require_headroom()
        if reactor.overdue():
            await self._yield()
        if not backlog and not inlet.ended:
            if inlet.paused:
                inlet.resume()
            reactor.linger()
            if not backlog and not inlet.ended:
                await self._sleep()
        if backlog:
            data = backlog.popleft()
            self._backlog_size -= len(data)
            if self.on_read is not None:
                self.on_read(data)
            try:
                self.lines.extend(self._splitter.feed(data))
            except LineTooLong:
                self.on_long_line()
                inlet.end()
                backlog.clear()
                self._splitter = LineSplitter()
                self.lines.append("")  # ends any fragment
                self.ended = True
        elif inlet.ended:
            self.lines.extend(self._splitter.finish())
            self.ended = True

    async def _sleep(self) -> None:
        self._arrival = self.new_event()
        try:
            await self._arrival.wait()
        finally:
            self._arrival = None
        self._reactor.begin_slice()

    async def _yield(self) -> None:
        self.paused = True
        try:
            await checkpoint()
        finally:
            self.paused = False
        self._reactor.begin_slice()

    async def pace(self, lines: int, size: int) -> None:
        self.on_pace()
        if self._outlet.pending > self._max_unread:
            self.paused = True
            self._drained = self._drained or self.new_event()
            try:
                await self._drained.wait()
            finally:
                self.paused = False
        elif self._reactor.overdue():
            await self._yield()

    def _on_drained(self) -> None:
        drained, self._drained = self._drained, None
        if drained is not None:
            drained.set()

    def close(self) -> None:
        self.on_close()

    def abandon(self) -> None:
        """Read no more. A little of the backlog is passed on, to complete the line being read."""
        if self.on_read is not None and self._splitter.length:
            self.on_read(b"".join(self._backlog)[: 16 * CHUNK].partition(b"\n")[0])
        self._backlog.clear()
        self._inlet.on_data = _ignore
        self._inlet.resume()
