import pytest

import interact
from tests.formats.packages import WRONG_ON_2, icpc, write_files

FLAGGED = {"data/test_group.yaml": "output_validator_args: ['!']"}


async def shout(ch):
    await ch.send(f"{await ch.read_int()}!")


def test_run_plays_every_test(tmp_path, interact):
    icpc(tmp_path / "p")
    write_files(tmp_path, {"mine.py": "async def solve(ch):\n await ch.send(await ch.read_int())"})
    done = interact("run", "p", "--solver", "mine.py:solve")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "3 matches: 3 AC (judge: icpc)")


@pytest.mark.asyncio
async def test_the_library_gives_the_first_failure(tmp_path):
    icpc(tmp_path, {"submissions/wrong_answer/a.sh": WRONG_ON_2})
    assert (await interact.run(problem=tmp_path)).verdict == "AC"
    assert (await interact.run("wrong_answer/a.sh", problem=tmp_path)).message == "wanted 2"


@pytest.mark.asyncio
async def test_a_test_of_ones_own_gets_the_packages_flags(tmp_path):
    result = await interact.run(shout, test="8\n", problem=icpc(tmp_path, FLAGGED))
    assert (result.verdict, str(result.transcript)) == ("AC", "<8\n>8!\n")


@pytest.mark.asyncio
async def test_serve(tmp_path):
    async with interact.serve(problem=icpc(tmp_path, FLAGGED)) as address:
        assert (await interact.run(shout, address)).verdict == "AC"


@pytest.mark.asyncio
async def test_fuzz(tmp_path):
    icpc(tmp_path, {"submissions/accepted/right.sh": WRONG_ON_2})
    campaign = await interact.fuzz(
        generate=lambda rng: f"{rng.randint(1, 3)}\n", problem=tmp_path, cases=50, seed=1, jobs=1
    )
    with pytest.raises(interact.VerdictError, match="wanted 2"):
        campaign.raise_for_verdict()
