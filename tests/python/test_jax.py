"""What is particular to JAX."""

import subprocess
from pathlib import Path

import kinds
import lanesort
import numpy as np
import oracle
import pytest

jax = pytest.importorskip("jax")
jnp = jax.numpy
Spec = jax.sharding.PartitionSpec


def groups(keys, **options):
    found = lanesort.group_by(keys, **options)
    return [each for each in vars(found).values() if not isinstance(each, int)]


def whole(x):
    return (x > 0).astype("int32") + (x > 0.5)


# Functions of a matrix of floats, which NumPy arrays answer too.
CALLS = {
    "sort": lambda x: lanesort.sort(x, axis=0, descending=True),
    "sort with indices": lambda x: lanesort.sort(x, axis=None, return_indices=True),
    "argsort": lambda x: lanesort.argsort(x, descending=True, nan_largest=True),
    "sort_by_key": lambda x: lanesort.sort_by_key(x[:, 0], x, whole(x)),
    "integer keys": lambda x: lanesort.sort_by_key(whole(x), x),
    "segments": lambda x: lanesort.sort(x[0], offsets=[1, 4, 4, 30], return_indices=True),
    "lexsort": lambda x: lanesort.lexsort([x[0], whole(x[1])], descending=[True, False]),
    "top_k": lambda x: lanesort.top_k(x, 3, axis=0, mode="smallest"),
    "lengths": lambda x: lanesort.top_k(x, 3, lengths=whole(x[:, 0]) * 2),
    "top_k of segments": lambda x: lanesort.top_k(x[0], 3, offsets=[0, 9, 10, 33], sorted=False, fill=-7),
    "size": lambda x: groups(x[0], size=40),
    "rows": lambda x: groups(x[:, :2], axis=0, size=3),
    "num_groups": lambda x: groups(whole(x), num_groups=4),
    "kth": lambda x: lanesort.kth(x, [3, 0], axis=0, descending=True),
    "kth of segments": lambda x: lanesort.kth(x[0], 2, offsets=[0, 9, 10, 33]),
    "shared places": lambda x: lanesort.kth(x, whole(x[0, :2])),
    "own places": lambda x: lanesort.kth(x, whole(x[:, :2])),
    "quantiles": lambda x: lanesort.nanquantile(x, [0.25, 0.5, 1.0], 1, method="higher"),
    "filter": lambda x: lanesort.filter_logits(x, top_k=whole(x[:, 0]) + 2, top_p=0.9),
}
MOVING = ["sort", "sort with indices", "sort_by_key", "integer keys", "segments", "top_k", "lengths", "size"]
MOVING += ["top_k of segments", "kth", "kth of segments", "own places", "quantiles"]


def assert_same(actual, expected):
    for ours, theirs in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        theirs = np.asarray(theirs)
        oracle.assert_same(np.asarray(ours), theirs.astype(jax.dtypes.canonicalize_dtype(theirs.dtype)))


def one_by_one(call, batch):
    return jax.tree.map(lambda *parts: np.stack(parts), *map(call, batch))


@pytest.fixture
def x(device):
    return kinds.Jax(device).put(np.float32([3, 1, 2]))


def test_our_declarations_match_xlas_header():
    source = Path(__file__).with_name("xla_abi.c")
    subprocess.run(["cc", "-fsyntax-only", "-isystem", jax.ffi.include_dir(), source], check=True)


@pytest.mark.parametrize("name", CALLS)
def test_jit_and_vmap(name, device):
    call, put, batch = CALLS[name], kinds.Jax(device).put, oracle.draw("float32", (2, 5, 33))
    batch[np.abs(batch) < 1e-30] = 0  # XLA's own comparisons flush subnormals
    assert_same(jax.jit(call)(put(batch[0])), call(batch[0]))
    assert_same(jax.jit(jax.vmap(call, 1))(put(batch.swapaxes(0, 1))), one_by_one(call, batch))


def test_shard_map(device):
    """Every call varies across the devices, though the keys of the last do not."""
    mesh = jax.sharding.Mesh(jax.devices(device), "cards")
    batch = np.random.default_rng(0).normal(size=(mesh.size, 5, 33)).astype("float32")

    def call(x):
        keys = np.float32([3, 1, 2, 5, 4])
        return [each(x) for each in CALLS.values()], lanesort.sort_by_key(
            x.__array_namespace__().asarray(keys), x
        )

    def on_each(x):
        return jax.tree.map(lambda each: each[None], call(x[0]))

    def loss(x):
        return (lanesort.sort(x) * jnp.arange(33)).sum()

    sharded = {"mesh": mesh, "in_specs": Spec("cards"), "out_specs": Spec("cards")}
    assert_same(jax.jit(jax.shard_map(on_each, **sharded))(batch), one_by_one(call, batch))
    total = jax.shard_map(lambda x: jax.lax.psum(loss(x), "cards"), **sharded | {"out_specs": Spec()})
    assert_same(jax.jit(jax.grad(total))(batch), batch.argsort().argsort().astype("float32"))
    with pytest.raises(ValueError, match="replicat"):
        jax.eval_shape(jax.shard_map(lanesort.argsort, **sharded | {"out_specs": Spec()}), batch)


@pytest.mark.parametrize("axis_type", ["Auto", "Explicit"])
def test_arrays_sharded_along_the_axis(axis_type, device):
    devices = jax.devices(device)
    mesh = jax.sharding.Mesh(devices, "cards", axis_types=(getattr(jax.sharding.AxisType, axis_type),))
    keys = np.random.default_rng(0).normal(size=6 * mesh.size).astype("float32")
    x = jax.device_put(keys, jax.sharding.NamedSharding(mesh, Spec("cards")))
    assert_same(lanesort.sort(x, return_indices=True), lanesort.sort(keys, return_indices=True))
    with jax.set_mesh(mesh):
        slopes = jax.grad(lambda x: lanesort.top_k(x, 1).values[0])(x)
    assert_same(slopes, np.float32(keys == keys.max()))


@pytest.mark.parametrize("name", MOVING)
def test_derivatives(name, device):
    """The floats among the results are elements of x or padding, so NumPy can tell where each came from."""
    keys = np.random.default_rng(0).normal(size=(5, 33)).astype("float32")

    def floats(x):
        return [each for each in jax.tree.leaves(CALLS[name](x)) if each.dtype == "float32"]

    def loss(x):
        return sum((each**2 * np.arange(each.size).reshape(each.shape)).sum() for each in floats(x))

    weights = sum(
        (keys[..., None] == each.ravel()) @ np.arange(each.size, dtype="float32") for each in floats(keys)
    )
    x = kinds.Jax(device).put(keys)
    slopes, curvatures = jax.jit(lambda x: jax.jvp(jax.grad(loss), [x], [jnp.ones_like(x)]))(x)
    np.testing.assert_allclose(slopes, 2 * keys * weights, rtol=1e-5)
    np.testing.assert_allclose(curvatures, 2 * weights, rtol=1e-5)


def test_derivatives_of_quantiles_and_of_the_filter(device):
    keys = np.random.default_rng(0).normal(size=(2, 12)).astype("float32")
    keys[0, :3] = np.nan
    x, q = map(kinds.Jax(device).put, (keys, np.float32([0.3, 0.8])))

    def slopes(function):
        return jax.jit(jax.grad(lambda x, q: (function(x, q) ** 2).sum(), (0, 1)))(x, q)

    expected = slopes(lambda x, q: jnp.nanquantile(x, q, 1))
    for function in (
        lambda x, q: lanesort.nanquantile(x, q, 1),
        lambda x, q: lanesort.nanquantile(x.ravel(), q, offsets=[0, 12, 24]),
        jax.vmap(lanesort.nanquantile, (0, None)),
    ):
        for ours, theirs in zip(slopes(function), expected, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-4)
    kept = jax.grad(lambda x: jnp.exp(lanesort.filter_logits(x, top_k=2)).sum())(x[1])
    np.testing.assert_allclose(kept, np.exp(keys[1]) * (keys[1] >= np.sort(keys[1])[-2]), rtol=1e-5)


def test_unique_needs_concrete_keys(x):
    assert jax.grad(lambda x: lanesort.unique(x)[0])(x).tolist() == [0, 1, 0]
    with pytest.raises(TypeError, match="size="):
        jax.jit(lanesort.unique)(x)


def test_lists_may_hold_tracers(x):
    assert jax.jit(lambda end: lanesort.sort(x, offsets=[0, end]))(2).tolist() == [1, 3, 2]


def test_bad_offsets_fail_when_the_program_runs():
    """On a GPU they end in a device-side assertion, which no later test would survive."""
    with jax.default_device(jax.devices("cpu")[0]), pytest.raises(Exception, match="lanesort: offsets"):
        jax.jit(lambda x: lanesort.sort(x, offsets=[2, 1]))(np.arange(3)).block_until_ready()


def test_scratch_within_a_loop(device):
    keys = oracle.draw("int32", 300_000)
    step = jax.jit(lambda x: jax.lax.fori_loop(0, 3, lambda _, x: lanesort.argsort(x), x))
    assert_same(step(kinds.Jax(device).put(keys)), oracle.argsort(keys))


def test_out_is_refused(x):
    with pytest.raises(TypeError, match="immutable"):
        lanesort.sort(x, out=x)


def test_random_keys_and_nibbles_are_refused(x):
    with pytest.raises(TypeError, match="not whole bytes"):
        lanesort.sort_by_key(x, x.astype(jnp.int4))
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
