"""A run-twice problem: send a byte through a wire that flips one bit.

    interact run examples/run_twice.py --via pipe

In memory both passes share this module's globals, so a solver could cheat. Over a pipe each pass
is a new process.
"""

from random import Random

from interact import Channel, JudgeChannel, PresentationError, WrongAnswer


def generate(rng: Random) -> str:
    return f"{rng.randint(0, 255)}\n"


async def judge(ch: JudgeChannel, test: str) -> None:
    await ch.send("encode", int(test))
    bits = list(await ch.read_word())
    if len(bits) > 24 or set(bits) - {"0", "1"}:
        raise PresentationError("expected at most 24 bits")
    flipped = ch.rng.randrange(len(bits))
    bits[flipped] = "10"[int(bits[flipped])]
    await ch.next_pass()
    await ch.send("decode", "".join(bits))
    if await ch.read_int(0, 255) != int(test):
        raise WrongAnswer(f"the byte was {int(test)}")


async def solve(ch: Channel) -> None:
    if await ch.read_word() == "encode":
        await ch.send(f"{await ch.read_int():08b}" * 3)
    else:
        bits = await ch.read_word()
        a, b, c = (int(bits[start : start + 8], 2) for start in (0, 8, 16))
        await ch.send(a & b | a & c | b & c)
