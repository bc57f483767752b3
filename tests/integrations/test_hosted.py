import asyncio
import gc
import sys

import pytest

from seav_cli import InputError
from seav_cli.api.grader import Grader
from seav_cli.integrations.hosted import HostedGrader
from tests.integrations.support import run
from tests.support import STEPS, TEA, numbered

ANSWER = numbered(STEPS)


@pytest.fixture
def hosted():
    return HostedGrader(Grader(config="sim.yaml"))


def test_it_moves_on_from_a_loop_that_was_left_idle(hosted, lifetime):
    idle = asyncio.new_event_loop()
    assert idle.run_until_complete(hosted.grade(TEA, ANSWER)).success
    assert asyncio.run(hosted.grade("How do I brew mint tea?", ANSWER)).success
    assert lifetime == ["open", "close"] * 2
    idle.close()


def test_it_closes_at_exit_on_a_loop_that_was_left_idle():
    program = f"""
import asyncio
from seav_cli.api.grader import Grader
from seav_cli.integrations.hosted import HostedGrader

class Telling(Grader):
    async def close(self):
        await super().close()
        print("closed")

hosted = HostedGrader(Telling(config="sim.yaml"))
print(asyncio.new_event_loop().run_until_complete(hosted.grade({TEA!r}, {ANSWER!r})).status)
"""
    done = run(sys.executable, "-c", program)
    assert (done.stdout.split(), done.stderr) == (["scored", "closed"], "")


def test_a_dropped_scorer_closes_on_a_loop_that_goes_on(lifetime):
    async def notebook():
        await HostedGrader(Grader(config="sim.yaml")).grade(TEA, ANSWER)
        gc.collect()
        async with asyncio.timeout(60):
            while "close" not in lifetime:
                await asyncio.sleep(0.01)

    asyncio.run(notebook())


def test_cancelling_the_first_sample_leaves_the_others_alone(hosted, lifetime):
    async def both():
        first, second = (asyncio.create_task(hosted.grade(TEA, ANSWER)) for _ in range(2))
        await asyncio.sleep(0)
        first.cancel()
        return await second

    assert asyncio.run(both()).success
    assert lifetime == ["open", "close"]


def test_two_loops_at_once_are_refused(hosted):
    async def with_a_thread():
        await hosted.grade(TEA, ANSWER)
        with pytest.raises(InputError, match="a scorer for each thread"):
            await asyncio.to_thread(asyncio.run, hosted.grade(TEA, ANSWER))
        return await hosted.grade(TEA, ANSWER)

    assert asyncio.run(with_a_thread()).success
