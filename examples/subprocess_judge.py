"""A coroutine solver against a judge that is a program.

python examples/subprocess_judge.py
"""

import asyncio
from pathlib import Path

from guess import solve

from interact import run


async def main() -> None:
    result = await run(solve, Path(__file__).parent / "programs" / "judge.py", "100 37")
    print(result.transcript)
    print(f"{result.verdict}; the judge exited with {result.judge.exit}")
    result.raise_for_verdict()


if __name__ == "__main__":
    asyncio.run(main())
