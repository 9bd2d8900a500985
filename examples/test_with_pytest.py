"""Campaigns as tests, with the ``fuzz`` fixture: pytest examples/test_with_pytest.py"""

import pytest

from strategies.majority.textbook import solve


@pytest.mark.asyncio
async def test_random_rows(fuzz):
    await fuzz(solve, problem="majority", cases=200)


@pytest.mark.anyio  # on asyncio and on trio
async def test_every_row_of_ten_balls(fuzz):
    campaign = await fuzz(solve, problem="majority", size=5, exhaustive=True)
    assert campaign.max_queries <= 16
