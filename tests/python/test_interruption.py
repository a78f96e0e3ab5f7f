"""A signal's exception ends a long call on host arrays, with the inputs intact."""

import signal

import lanesort
import numpy as np
import pytest


@pytest.fixture
def interrupt_soon():
    earlier = signal.signal(signal.SIGALRM, signal.default_int_handler)
    yield lambda: signal.setitimer(signal.ITIMER_REAL, 0.01)
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, earlier)


def test_ctrl_c_ends_a_sort_early(device, interrupt_soon):
    where = {"device": "cuda", "memory_limit": 8 << 20} if device == "cuda" else {}
    keys = np.random.default_rng(0).random(1 << 24)
    checksum, out = keys @ np.arange(len(keys)), (np.zeros_like(keys), np.zeros(len(keys), np.int64))
    with pytest.raises(KeyboardInterrupt):
        interrupt_soon()
        lanesort.sort(keys, return_indices=True, out=out, threads=1, **where)
    is_complete = out[0][0] > 0 and (out[0][:-1] <= out[0][1:]).all()
    assert not is_complete and keys @ np.arange(len(keys)) == checksum
    assert lanesort.sort([2, 1], **where).tolist() == [1, 2]
