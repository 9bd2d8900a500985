"""The channel on which a solver or a judge speaks and listens.

Every query passes through here, so each method does its commonest case inline and leaves the
rest to a helper: one more call would cost a twentieth of a round trip. For the same reason a
stored callback is loaded before it is called, which Python 3.11 does far faster.
"""

from collections import deque
from collections.abc import Callable, Sequence
from itertools import islice
from random import Random
from typing import Any, TypeAlias

from interact.core.errors import EndOfInput, PresentationError
from interact.core.recorder import Recorder
from interact.core.text import quote
from interact.core.tokens import (
    KNOWN_WORDS,
    LARGEST,
    SMALLEST,
    WHITESPACE,
    Fragment,
    Line,
    Token,
    describe_number,
    describe_word,
    is_blank,
    pack,
    render,
    spell,
    split,
    text_after,
    to_float,
    to_int,
    to_ints,
)
from interact.core.transport import Event, Transport

# What a read waits for: a noun with its bounds, or (as a list or tuple of str) a word's choices.
Wanted: TypeAlias = tuple[Any, ...]
_NUMBER = object()
_LINE: Wanted = (_NUMBER, "a line", None, None)

_PACE = 256  # sends between two visits to the event loop; without them, deadlines starve
_KEPT_BLANKS = 4096  # a waiting read drops blank lines past this many


class Channel:
    """A solver's end of a match. Tasks of one solver may share it."""

    # With slots, attributes stay quick however many there are.
    __slots__ = (
        "__dict__", "__weakref__", "_at", "_bulk", "_bulk_credit", "_credit", "_earlier", "_end",
        "_fetch", "_line_number", "_lines", "_log", "_met_end", "_open", "_put", "_queue",
        "_recorder", "_rng", "_said", "_seed", "_text", "_tokens", "_transport", "_wait", "_wanted",
    )  # fmt: skip

    _MARK = ">"
    _PEER = "the judge"

    def __init__(
        self,
        transport: Transport,
        seed: Callable[[], str] = str,
        recorder: Recorder | None = None,
    ) -> None:
        self._seed = seed
        self._rng: Random | None = None
        self._recorder = recorder
        self._log = None if recorder is None else recorder.entries
        self._wanted: Wanted | None = None  # set while a task holds the turn to read
        self._queue: deque[Event] | None = None  # tasks that wait for that turn
        self._attach(transport)

    def _attach(self, transport: Transport) -> None:
        self._transport = transport
        self._lines = transport.lines
        self._put = transport.put
        self._fetch = transport.fetch
        self._wait = transport.wait
        self._said: Line | None = None
        self._credit = _PACE
        self._bulk = 0  # bytes of long lines since the last pace
        self._bulk_credit = 0  # the credit that they took, beyond one each
        self._met_end = False
        # The line being read: its tokens, how many are taken, and its text if it came as text.
        self._tokens: Sequence[Token] = ()
        self._at = self._end = 0
        self._text: str | None = None
        self._open = False  # it is a Fragment
        self._earlier = 0  # tokens in its earlier fragments
        self._line_number = 0

    @property
    def rng(self) -> Random:
        """This side's own random numbers, fixed by the test and the match's seed."""
        if self._rng is None:
            self._rng = Random(self._seed())
        return self._rng

    async def send(self, *tokens: object) -> None:
        """Send the tokens as one line, joined by spaces. Lists, tuples and ranges are flattened."""
        for token in tokens:
            if type(token) is not int and (type(token) is not str or token not in KNOWN_WORDS):
                self._send_packed(tokens)
                break
        else:
            put = self._put
            put(tokens)  # type: ignore[arg-type]
            self._said = tokens  # type: ignore[assignment]
            if self._log is not None:
                self._log.append((self._MARK, tokens))  # type: ignore[arg-type]
        self._credit -= 1
        if self._credit <= 0:
            await self._pace()

    async def query(self, *tokens: object) -> str:
        """Send a line and return the reply line, stripped. No other task can come between."""
        if self._wanted is not None:
            await self._await_turn()
        self._wanted = _LINE
        try:
            for token in tokens:
                if type(token) is not int and (type(token) is not str or token not in KNOWN_WORDS):
                    self._send_packed(tokens)
                    break
            else:
                put = self._put
                put(tokens)  # type: ignore[arg-type]
                self._said = tokens  # type: ignore[assignment]
                if self._log is not None:
                    self._log.append((self._MARK, tokens))  # type: ignore[arg-type]
            self._credit -= 1
            if self._credit <= 0:
                await self._pace()
            lines = self._lines
            if self._at == self._end and not self._open:
                if not lines:
                    wait = self._wait
                    await wait()
                line = lines[0] if lines else None
                if type(line) is tuple and len(line) == 1:
                    (reply,) = line
                    if type(reply) is str or SMALLEST <= reply <= LARGEST:  # type: ignore[operator]
                        lines.popleft()
                        self._line_number += 1
                        return f"{reply}"
                elif type(line) is str:
                    lines.popleft()
                    self._line_number += 1
                    return line.strip(WHITESPACE)
            return (await self._take_line()).strip(WHITESPACE)
        finally:
            self._wanted = None
            if self._queue:
                self._pass_turn()

    async def read_line(self) -> str:
        """The next line without its ending, or the rest of a partly read one if it is not blank."""
        if self._wanted is not None:
            await self._await_turn()
        self._wanted = _LINE
        try:
            return await self._take_line()
        finally:
            self._end_turn()

    async def read_int(self, lo: int | None = None, hi: int | None = None) -> int:
        """The next token, which must be an integer in ``lo..hi``."""
        if self._at == self._end and not self._next_line():
            await self._await_line((_NUMBER, "an integer", lo, hi))
        at = self._at
        token = self._tokens[at]
        self._at = at + 1
        if type(token) is int and (SMALLEST if lo is None else lo) <= token <= (
            LARGEST if hi is None else hi
        ):
            return token
        return self._as_int(token, lo, hi)

    async def read_ints(
        self, count: int, lo: int | None = None, hi: int | None = None
    ) -> list[int]:
        """The next ``count`` tokens, which must be integers in ``lo..hi``."""
        at = self._at
        if 0 < count <= self._end - at:
            values = to_ints(self._tokens[at : at + count], lo, hi)
            if values is not None:
                self._at = at + count
                return values
        if count < 0:
            raise ValueError(f"count must be at least 0, not {count}")
        if self._wanted is not None:
            await self._await_turn()
        self._wanted = (_NUMBER, "an integer", lo, hi)
        try:
            return await self._take_ints(count, lo, hi)
        finally:
            self._end_turn()

    async def read_float(self, lo: float | None = None, hi: float | None = None) -> float:
        """The next token, which must be a finite decimal number in ``lo..hi``."""
        if self._at == self._end and not self._next_line():
            await self._await_line((_NUMBER, "a number", lo, hi))
        token = self._tokens[self._at]
        self._at += 1
        value = to_float(token, lo, hi)
        if value is None:
            raise self._mismatch(describe_number("a number", lo, hi), token)
        return value

    async def read_word(self, *choices: str) -> str:
        """The next token, which must be one of the choices, if any are given."""
        if self._at == self._end and not self._next_line():
            await self._await_line(choices)
        at = self._at
        token = self._tokens[at]
        self._at = at + 1
        word = token if type(token) is str else spell(token)
        if word in choices or not choices:
            return word
        return self._as_choice(word, choices)

    async def peek_word(self, *choices: str) -> str:
        """What ``read_word`` would return, leaving it unread."""
        if self._wanted is not None:
            await self._await_turn()
        self._wanted = choices
        try:
            if self._at < self._end:
                word = spell(self._tokens[self._at])
            else:
                line = self._lines[await self._seek_token()]
                word = spell((split(line) if isinstance(line, str) else line)[0])
        finally:
            self._end_turn()
        if not choices or word in map(str, choices):
            return word
        return await self.read_word(*choices)  # raises, and names the place

    # Sending

    def _send_packed(self, tokens: Sequence[object]) -> None:
        lines, size = pack(tokens)
        for line in lines:
            self._put(line)
            if self._log is not None:
                self._log.append((self._MARK, line))
        self._said = line
        self._bulk += size
        if size >= 1024:
            self._bulk_credit += size >> 10
            self._credit -= size >> 10

    async def _pace(self) -> None:
        lines, size = _PACE - self._credit - self._bulk_credit, self._bulk
        self._credit, self._bulk, self._bulk_credit = _PACE, 0, 0
        if self._recorder is not None:
            self._recorder.grow(size)
        await self._transport.pace(lines, size)

    # Taking turns, so that a reply goes to the task that asked

    async def _await_turn(self) -> None:
        if self._queue is None:
            self._queue = deque()
        turn = self._transport.new_event()
        self._queue.append(turn)
        try:
            await turn.wait()
        except BaseException:
            if turn in self._queue:
                self._queue.remove(turn)
            else:
                self._end_turn()
            raise

    def _end_turn(self) -> None:
        self._wanted = None
        if self._queue:
            self._pass_turn()

    def _pass_turn(self) -> None:
        assert self._queue
        self._wanted = ()  # reserved, or a newcomer could slip in before the next task wakes
        self._queue.popleft().set()

    # Reading. Nothing is taken until it is all there, so that a cancelled read consumes nothing.

    def _next_line(self) -> bool:
        """Move on to the next line, if it has a token and can be had without waiting."""
        if self._wanted is not None or self._open:
            return False
        lines = self._lines
        if not lines:
            fetch = self._fetch
            fetch()
            if not lines:
                return False
        line = lines[0]
        tokens: Sequence[Token]
        if type(line) is tuple or type(line) is list:
            tokens, self._text = line, None
        elif type(line) is str:
            tokens, self._text = split(line), line
        else:
            return False
        if not tokens:
            return False
        lines.popleft()
        self._tokens = tokens
        self._at = self._earlier = 0
        self._end = len(tokens)
        self._line_number += 1
        return True

    async def _await_line(self, wanted: Wanted) -> None:
        """Move on to the next line that has a token."""
        if self._wanted is not None:
            await self._await_turn()
        self._wanted = wanted
        try:
            if self._at == self._end:
                if not self._lines:
                    await self._wait()
                self._enter(
                    0 if self._lines and not is_blank(self._lines[0]) else await self._seek_token()
                )
        finally:
            self._end_turn()

    async def _seek_token(self) -> int:
        """Wait for a line that has a token, and return its index among the unread."""
        index = 0
        while True:
            while index == len(self._lines):
                await self._await_more()
            if not is_blank(self._lines[index]):
                return index
            index += 1
            if index == _KEPT_BLANKS:
                self._enter(index - 1)
                index = 0

    async def _seek_line_end(self, start: int) -> tuple[int, str]:
        """The index after the line that begins at ``start``, and its text."""
        parts = []
        while True:
            while start == len(self._lines):
                await self._await_more()
            parts.append(render(self._lines[start]))
            start += 1
            if type(self._lines[start - 1]) is not Fragment:
                return start, "".join(parts)

    async def _await_more(self) -> None:
        if self._transport.ended:
            self._met_end = True
            raise EndOfInput(
                f"{self._place(at_end=True)}: expected {self._awaited()}, "
                f"found the end of {self._PEER}'s output"
            )
        await self._wait()

    def _enter(self, index: int) -> None:
        """Make the unread line at ``index`` the current one."""
        for _ in range(index + 1):
            line = self._lines.popleft()
            if self._open:
                self._earlier += self._end
            else:
                self._earlier = 0
                self._line_number += 1
            self._open = type(line) is Fragment
            self._end = 0
        self._text, self._tokens = (line, split(line)) if isinstance(line, str) else (None, line)
        self._at, self._end = 0, len(self._tokens)

    async def _take_line(self) -> str:
        count, text = 0, ""
        if self._at < self._end or self._open:
            text = text_after(render(self._text or self._tokens), self._at)  # type: ignore[arg-type]
            if self._open:
                count, more = await self._seek_line_end(0)
                text += more
        if is_blank(text):
            count, text = await self._seek_line_end(count)
        for _ in range(count):
            self._line_number += not self._open
            self._open = type(self._lines.popleft()) is Fragment
        self._at = self._end
        return text

    async def _take_ints(self, count: int, lo: int | None, hi: int | None) -> list[int]:
        # Tokens are checked as they arrive, so a bad one is rejected though the rest never come.
        values: list[int] = []
        taken: list[Line] = []
        before = (self._tokens, self._at, self._end, self._text, self._open, self._earlier)
        line_number = self._line_number
        while len(values) < count:
            if self._at == self._end:
                try:
                    index = await self._seek_token()
                except BaseException as error:
                    if not isinstance(error, EndOfInput):
                        self._lines.extendleft(reversed(taken))
                        self._tokens, self._at, self._end, self._text = before[:4]
                        self._open, self._earlier = before[4:]
                        self._line_number = line_number
                    raise
                taken += islice(self._lines, index + 1)
                self._enter(index)
            tokens = self._tokens[self._at : self._at + count - len(values)]
            if (checked := to_ints(tokens, lo, hi)) is not None:
                values += checked
                self._at += len(checked)
                continue
            for token in tokens:
                self._at += 1
                values.append(self._as_int(token, lo, hi))
        return values

    def _as_int(self, token: Token, lo: int | None, hi: int | None) -> int:
        value = to_int(token, lo, hi)
        if value is None:
            raise self._mismatch(describe_number("an integer", lo, hi), token)
        return value

    def _as_choice(self, word: str, choices: Sequence[object]) -> str:
        if word not in map(str, choices):
            raise self._mismatch(describe_word(choices), word)
        return word

    # Saying where and what

    def _mismatch(self, expected: str, token: Token) -> PresentationError:
        return PresentationError(
            f"{self._place()}: expected {expected}, found {quote(spell(token))}"
        )

    def _place(self, at_end: bool = False) -> str:
        if at_end:
            return f"after line {self._line_number}" if self._line_number else "at the start"
        return f"line {self._line_number}, token {self._earlier + self._at}"

    def _awaited(self) -> str:
        wanted = self._wanted or ()
        if wanted and wanted[0] is _NUMBER:
            return describe_number(*wanted[1:])
        return describe_word(wanted)
