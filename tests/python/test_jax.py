"""What is particular to JAX."""

import kinds
import lanesort
import numpy as np
import pytest

jax = pytest.importorskip("jax")


@pytest.fixture
def x(device):
    return kinds.Jax(device).put(np.float32([3, 1, 2]))


def test_tracing_is_refused(x):
    for function in (lanesort.sort, lambda _: lanesort.sort(x)):
        with pytest.raises(TypeError, match=r"inside jax\.jit"):
            jax.jit(function)(x)


def test_out_is_refused(x):
    with pytest.raises(TypeError, match="immutable"):
        lanesort.sort(x, out=x)


def test_random_keys_are_refused(x):
    with pytest.raises(TypeError, match="payload 0 has dtype key"):
        lanesort.sort_by_key(x, jax.random.split(jax.random.key(0), 3))


def test_int64_indices_need_x64(x):
    with pytest.raises(ValueError, match="jax_enable_x64"):
        lanesort.argsort(x, index_dtype=jax.numpy.int64)
    with jax.enable_x64(True):
        indices = lanesort.argsort(x)
        assert indices.dtype == np.int64 and indices.tolist() == [1, 2, 0]


def test_bfloat16_in_jax_and_numpy(x):
    x = x.astype(jax.numpy.bfloat16)
    for keys in (x, np.asarray(x)):
        values = lanesort.sort(keys)
        assert values.dtype == x.dtype and values.tolist() == [1, 2, 3]


def test_results_are_separate_and_usable(x):
    first, second = lanesort.sort(x + 1), lanesort.sort(x + 1, descending=True)
    assert (first * 2).tolist() == [4, 6, 8] and (second * 2).tolist() == [8, 6, 4]
    assert jax.numpy.zeros(3).tolist() == [0, 0, 0]
