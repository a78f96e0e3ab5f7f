"""Each function's common calls go through the extension in one step, with the general way's results."""

import dataclasses
from types import SimpleNamespace

import kinds
import lanesort
import numpy as np
import pytest
from lanesort._frameworks import framework_of

CALLS = {
    "sort": lambda a: lanesort.sort(a.rows, descending=True),
    "sort with indices": lambda a: lanesort.sort(a.rows, axis=0, return_indices=True, index_dtype="int32"),
    "sort in place": lambda a: lanesort.sort(a.rows, out=a.rows),
    "sort of segments": lambda a: lanesort.sort(a.vector, offsets=a.offsets),
    "argsort": lambda a: lanesort.argsort(a.rows, threads=2),
    "sort_by_key": lambda a: lanesort.sort_by_key(a.lengths, a.rows, a.ids),
    "lexsort": lambda a: lanesort.lexsort([a.vector, a.numbers], descending=[True, False]),
    "top_k": lambda a: lanesort.top_k(a.rows, 3),
    "top_k with lengths": lambda a: lanesort.top_k(a.rows, 3, lengths=a.lengths),
    "top_k with fill": lambda a: lanesort.top_k(a.rows, 3, lengths=a.lengths, fill=-1, sorted=False),
    "kth": lambda a: lanesort.kth(a.rows, 2, axis=0),
    "kth of several places": lambda a: lanesort.kth(a.rows, [7, 0]),
    "kth of segments": lambda a: lanesort.kth(a.vector, 1, offsets=a.offsets),
    "filter_logits": lambda a: lanesort.filter_logits(a.rows, top_k=5, top_p=0.9),
    "filter_logits by row": lambda a: lanesort.filter_logits(a.rows, top_k=a.lengths, out=a.rows),
    "unique": lambda a: lanesort.unique(a.ids, return_index=True, return_inverse=True),
    "group_by": lambda a: lanesort.group_by(a.numbers),
    "group_by with size": lambda a: lanesort.group_by(a.ids, size=3, index_dtype="int32"),
    "group_by with num_groups": lambda a: lanesort.group_by(a.ids, num_groups=9),
}


def draw(kind):
    random = np.random.default_rng(0)
    arrays = {
        "rows": random.normal(size=(4, 30)).astype("float32"),
        "ids": random.integers(0, 7, (4, 5)),
        "lengths": np.int32([30, 2, 17, 2]),
        "vector": random.normal(size=40),
        "numbers": random.integers(0, 4, 40, "int16"),
        "offsets": np.int64([0, 1, 25, 40]),
    }
    return SimpleNamespace(**{name: kind.put(array) for name, array in arrays.items()})


def described(kind, results):
    if dataclasses.is_dataclass(results):
        results = tuple(vars(results).values())
    if isinstance(results, tuple):
        return type(results), [described(kind, each) for each in results]
    return results if type(results) is int else (results.dtype, results.shape, kind.get(results).tolist())


@pytest.mark.parametrize("name", CALLS)
def test_a_common_call_needs_no_python(mutable_kind, monkeypatch, name):
    framework = framework_of(mutable_kind.put([0]))
    with monkeypatch.context() as patch:
        patch.setattr(type(framework), "in_one_step", lambda *_: None)
        expected = described(mutable_kind, CALLS[name](draw(mutable_kind)))
    monkeypatch.setattr(type(framework), "adopt", lambda *_: pytest.fail("the call went the general way"))
    assert described(mutable_kind, CALLS[name](draw(mutable_kind))) == expected


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda a: lanesort.sort(a.rows, out=True), TypeError, "out"),
        (lambda a: lanesort.sort(a.rows, out=a.rows.reshape(30, 4)), ValueError, "out has shape"),
        (lambda a: lanesort.sort(a.rows, offsets=a.offsets), ValueError, "one-dimensional"),
        (lambda a: lanesort.sort_by_key(a.rows, a.lengths), ValueError, "payload 0 has shape"),
        (lambda a: lanesort.lexsort([a.vector, a.lengths]), ValueError, "column 1 has 4 keys"),
        (lambda a: lanesort.top_k(a.rows, 1, lengths=a.lengths[:3]), ValueError, "lengths has shape"),
        (lambda a: lanesort.kth(a.rows, 30), ValueError, "k is 30"),
        (lambda a: lanesort.kth(a.rows, 1 << 70), ValueError, "counts from 0"),
        (lambda a: lanesort.kth(a.rows, (0.5,)), TypeError, "must hold integers"),
        (lambda a: lanesort.kth(a.vector, 40, offsets=a.offsets[:1]), ValueError, "k is 40"),
        (lambda a: lanesort.filter_logits(a.rows, out=True), TypeError, "out"),
        (lambda a: lanesort.filter_logits(a.rows, top_k=a.lengths[:3]), ValueError, "top_k has shape"),
        (lambda a: lanesort.filter_logits(a.rows.reshape(2, 2, 30), top_k=a.lengths), ValueError, "shape"),
        (lambda a: lanesort.group_by(a.vector, num_groups=4), TypeError, "needs integers"),
        (lambda a: lanesort.group_by(a.numbers, num_groups=3), ValueError, "num_groups"),
    ],
)
def test_a_mistake_is_left_to_python(mutable_kind, call, error, words):
    with pytest.raises(error, match=words):
        call(draw(mutable_kind))


def test_a_function_mode_sees_no_step_of_a_common_call(device):
    """A default device is such a mode, and each step that it sees costs over a microsecond."""
    arrays = draw(kinds.Torch(device))
    import lanesort.torch
    from torch.overrides import TorchFunctionMode

    seen = []

    class Watch(TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            seen.append(func)
            return func(*args, **(kwargs or {}))

    with Watch():
        for call in (*CALLS.values(), lambda a: lanesort.median(a.rows, 1)):
            call(arrays)
        for name in ("sort", "argsort", "unique", "unique_consecutive", "mode"):
            getattr(lanesort.torch, name)(arrays.rows)
        for name in ("topk", "kthvalue", "median", "quantile"):
            getattr(lanesort.torch, name)(arrays.rows, 1)
        assert seen == []
        arrays.rows.neg()
    assert len(seen) == 1
