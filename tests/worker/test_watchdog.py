import signal
import subprocess
import sys

import pytest

PROGRAM = """
import asyncio, re, time
from toolsoak_worker import watchdog

async def main():
    alarm = watchdog.Alarm(stall_seconds={stall})
    with alarm.watching():
        with alarm.limit(lambda: {total}):
            {inside}
        {after}

asyncio.run(main())
"""


def run(inside, stall=1, total=600, after="pass"):
    program = PROGRAM.format(inside=inside, stall=stall, total=total, after=after)
    return subprocess.run([sys.executable, "-c", program], timeout=120).returncode


@pytest.mark.parametrize(
    ("stuck", "total"), [("re.match('(a+)+$', 'a' * 99 + 'b')", 600), ("await asyncio.Event().wait()", 0.1)]
)
def test_the_alarm_kills_a_trial_that_is_stuck_in_our_own_code(stuck, total):
    assert run(stuck, total=total) == -signal.SIGALRM


def test_the_alarm_spares_a_slow_trial_and_the_wait_for_the_database_after_it():
    assert run("await asyncio.sleep(2.1)", stall=2, total=2.5, after="await asyncio.sleep(2.6)") == 0


def test_a_child_ends_when_its_parent_is_no_longer_its_parent():
    assert run("watchdog.die_with(parent=-1); time.sleep(100)", stall=600) == 1
