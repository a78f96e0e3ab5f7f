"""The streams of other libraries' arrays. Collected only with --gpu."""

import lanesort
import numpy as np
import pytest
import torch
from test_other_arrays import Plain, with_cuda_interface

LENGTH = 1 << 20


@pytest.mark.parametrize("wrap", [Plain, with_cuda_interface])
def test_behind_a_slow_producer_and_before_a_consumer(wrap):
    source, x = torch.randperm(LENGTH, device="cuda"), torch.zeros(LENGTH, dtype=int, device="cuda")
    lanesort.sort(wrap(x))
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        x.copy_(source)
        given = wrap(x)
        if wrap is with_cuda_interface:
            given.__cuda_array_interface__.update(version=3, stream=stream.cuda_stream)
        lanesort.sort(given, out=given)
        assert np.array_equal(x.cpu(), np.arange(LENGTH))


def test_numba():
    cuda = pytest.importorskip("numba.cuda")
    keys = np.random.default_rng(0).permutation(LENGTH).astype("float32")
    x = cuda.to_device(keys, cuda.stream())
    assert np.array_equal(cuda.as_cuda_array(lanesort.argsort(x)).copy_to_host(), keys.argsort())
    assert np.array_equal(lanesort.sort(x, out=x).copy_to_host(), np.arange(LENGTH))
