import signal
import threading

import pytest

from gdllm_tasks.site import Site, pause

SITE = Site(None, None, parallel=3)


def test_work_overlaps_and_results_keep_their_order():
    meeting = threading.Barrier(3, timeout=60)
    assert SITE.each(lambda i: (meeting.wait(), i)[1], range(6)) == list(range(6))


def test_a_failure_lets_the_rest_finish():
    finished = []
    with pytest.raises(ZeroDivisionError):
        SITE.each(lambda i: finished.append(12 // i), range(5))
    assert sorted(finished) == [3, 4, 6, 12]


def test_an_interrupt_reaches_nested_threads_and_starts_no_more():
    started, stopped = [], []
    meeting = threading.Barrier(9, lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT), 60)

    def wait(item):
        started.append(item)
        meeting.wait()
        try:
            pause(600)
        except KeyboardInterrupt:
            stopped.append(item)
            raise

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        SITE.each(lambda i: SITE.each(wait, [(i, j) for j in range(5)]), range(5))
    signal.signal(signal.SIGINT, previous)
    assert len(started) == len(stopped) == 9
