"""A card with little free memory. Collected only with --gpu. Nothing else may use the card meanwhile."""

import lanesort
import numpy as np
import pytest
import torch
from test_gpu_surroundings import run_alone

MIB = 1 << 20


def test_the_first_routed_calls_when_torchs_cache_holds_the_card():
    result = run_alone("""
keys = torch.randperm(1 << 20)
x, held = keys.cuda(), []
for size in (1 << 30, 1 << 25, 1 << 20):
    try:
        while True:
            held.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
    except torch.OutOfMemoryError:
        pass
del held
lanesort.torch.enable()
for values in (x.sort().values, x.unique()):
    assert torch.equal(values.cpu(), torch.arange(1 << 20))
assert x.topk(1000, largest=False).values.tolist() == list(range(1000))
assert lanesort.torch.stats() == (3, 0), lanesort.torch.stats()
""")
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="module")
def keys_and_sorted():
    keys = np.random.default_rng(0).integers(0, 1 << 31, 32 * MIB, "int32")
    return keys, lanesort.sort(keys)


@pytest.mark.parametrize("free", [23, 41, 67, 99, 139, 171, 257, 301, 399])
def test_a_numpy_array_fits_what_is_free(keys_and_sorted, free):
    keys, expected = keys_and_sorted
    torch.cuda.empty_cache()
    filler = torch.empty(torch.cuda.mem_get_info()[0] - free * MIB, dtype=torch.uint8, device="cuda")
    try:
        assert np.array_equal(lanesort.sort(keys, device="cuda"), expected)
    finally:
        del filler
        torch.cuda.empty_cache()
