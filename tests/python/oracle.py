"""Inputs, and the answers that docs/ordering.md gives them. Nothing here calls lanesort or torch."""

import itertools

import numpy as np

KEY_TYPES = ["bool", "float16", "float32", "float64"]
KEY_TYPES += [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def draw(dtype, shape, seed=0):
    """Random bits, half of them replaced by values that tie or are special."""
    random = np.random.default_rng(seed)
    dtype = np.dtype(dtype)
    count = int(np.prod(shape))
    if dtype.kind == "b":
        return (random.random(count) < 0.5).reshape(shape)
    keys = random.integers(0, 256, count * dtype.itemsize, np.uint8).view(dtype)
    if dtype.kind == "f":
        special = [0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 1.0, np.finfo(dtype).smallest_subnormal]
    else:
        special = [0, 1, np.iinfo(dtype).min, np.iinfo(dtype).max]
    replaced = random.random(count) < 0.5
    keys[replaced] = random.choice(np.array(special, dtype), replaced.sum())
    return keys.reshape(shape)


def argsort(keys, axis=-1, descending=False, nan_largest=False):
    is_nan = np.isnan(keys)
    numbers = np.where(is_nan, keys.dtype.type(0), keys)
    if descending:
        numbers = -numbers if keys.dtype.kind == "f" else ~numbers
    return np.lexsort((numbers, ~is_nan if descending and nan_largest else is_nan), axis)


def argsort_segments(keys, offsets, descending=False):
    order = np.arange(len(keys))
    for start, end in itertools.pairwise(offsets):
        order[start:end] = start + argsort(keys[start:end], descending=descending)
    return order


def group(keys, equal_nan=True, consecutive=False):
    """Each group's positions, for the keys of a vector or the rows of a matrix."""
    rows = (keys[:, None] if keys.ndim == 1 else keys).tolist()
    ranks = [[(True, 0) if key != key else (False, key) for key in row] for row in rows]
    groups = []
    for i in range(len(rows)) if consecutive else sorted(range(len(rows)), key=ranks.__getitem__):
        stands_apart = not equal_nan and any(is_nan for is_nan, _ in ranks[i])
        if groups and ranks[groups[-1][0]] == ranks[i] and not stands_apart:
            groups[-1].append(i)
        else:
            groups.append([i])
    return groups


def describe(keys, groups, index_dtype="int64"):
    """What group_by returns for these groups, none of them empty, by the name of each attribute."""
    counts, order = [len(each) for each in groups], [i for each in groups for i in each]
    inverse = np.empty(len(keys), int)
    inverse[order] = np.repeat(np.arange(len(groups)), counts)
    arrays = {
        "indices": [each[0] for each in groups],
        "inverse_indices": inverse,
        "counts": counts,
        "order": order,
        "offsets": np.cumsum([0, *counts]),
    }
    arrays = {name: np.array(array, index_dtype) for name, array in arrays.items()}
    return {"values": keys[arrays["indices"]], **arrays}


def reorder(array, order, axis=-1):
    further = (1,) * (array.ndim - order.ndim)
    return np.take_along_axis(array, order.reshape(order.shape + further), axis % order.ndim)


def assert_same(actual, expected):
    """Equal bit for bit."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.tobytes() == expected.tobytes(), f"{actual} is not {expected}"
