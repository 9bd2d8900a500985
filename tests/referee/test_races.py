"""Races at the end of a match, each forced to go the unlucky way."""

import os
import signal
import subprocess
import sys

import pytest

from interact.programs.tree import MARK_VARIABLE, Tree, new_mark
from tests.referee.leaks import marked_processes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

LATE_TICK = """
import signal, threading, time
from interact.referee.clock import SAMPLER

def take_signals():
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])

signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
slow_thread = threading.Timer(0.05, take_signals)
with SAMPLER:
    while signal.SIGALRM not in signal.sigpending():
        time.sleep(0.01)
    slow_thread.start()
slow_thread.join()
"""

DAEMON = """
import os, time
if not os.fork():
    os.setsid()
    print(flush=True)
    os.read(0, 1)
    if not os.fork():
        os.close(1)
        time.sleep(99)
"""


def test_a_tick_on_its_way_does_not_end_the_process_after_the_match():
    done = subprocess.run([sys.executable, "-c", LATE_TICK], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_daemon_that_forks_and_exits_during_the_search_is_still_killed(monkeypatch):
    mark, list_candidates = new_mark(), Tree._candidates

    def list_then_let_it_fork(tree, last_pid):
        candidates = list_candidates(tree, last_pid)
        root.stdin.close()
        root.stdout.read()
        return candidates

    monkeypatch.setattr(Tree, "_candidates", list_then_let_it_fork)
    with subprocess.Popen(
        [sys.executable, "-c", DAEMON],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, MARK_VARIABLE: mark},
        start_new_session=True,
    ) as root:
        root.stdout.readline()
        Tree(root.pid, mark).kill()
    left = marked_processes(mark)
    for pid in left:
        os.kill(pid, signal.SIGKILL)
    assert left == []
