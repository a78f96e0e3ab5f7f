"""What test_distributed.py starts through torchrun: on_each_rank.py BACKEND DEVICE.

Every rank makes all shards from one seed, and compares its result with its part of the oracle's.
"""

import datetime
import sys

import lanesort.distributed
import numpy as np
import oracle
import pytest
import torch
import torch.distributed as dist

BACKEND, DEVICE = sys.argv[1:]


def put(array):
    return torch.from_numpy(np.array(array)).to(DEVICE)


def check_sort(group, keys, lengths, **order):
    rank, ranks = dist.get_rank(group), len(lengths)
    wholes = keys, np.arange(len(keys)), oracle.draw("uint16", (len(keys), 3)), np.empty((len(keys), 0))
    start = sum(lengths[:rank])
    shards = [whole[start : start + lengths[rank]] for whole in wholes]
    inputs = [put(shard) for shard in shards]
    results = lanesort.distributed.sort(*inputs, group=group, **order)
    alone = lanesort.distributed.sort(put(np.repeat(shards[0], 2))[::2], group=group, **order)

    sizes = torch.zeros(ranks, dtype=torch.int64, device=DEVICE)
    sizes[rank] = len(results[0])
    dist.all_reduce(sizes, group=group)
    sizes = sizes.tolist()
    assert sum(sizes) == len(keys) and max(sizes) <= 1.1 * len(keys) / ranks + 1, (sizes, lengths)
    mine = oracle.argsort(keys, **order)[sum(sizes[:rank]) :][: sizes[rank]]
    for result, whole in zip((alone, *results), (keys, *wholes), strict=True):
        assert result.device.type == DEVICE
        oracle.assert_same(result.cpu().numpy(), whole[mine])
    for tensor, shard in zip(inputs, shards, strict=True):
        oracle.assert_same(tensor.cpu().numpy(), shard)


def check_sorts(group):
    ranks = dist.get_world_size(group)
    uneven = [1700, 0, 301, 1][:ranks]
    for number, dtype in enumerate(oracle.KEY_TYPES):
        check_sort(group, oracle.draw(dtype, (sum(uneven),)), uneven, descending=number % 2 == 0)
    check_sort(group, oracle.draw("float32", (sum(uneven),)), uneven, descending=True, nan_largest=True)
    for lengths in (
        [0] * ranks,
        [0, 0, 0, 1][-ranks:],
        [3] * ranks,
        [0, 0, 0, 9001][-ranks:],
        [5003] * ranks,
    ):
        rising = np.arange(sum(lengths), dtype=np.int32)
        for keys in (rising * 0, -rising, rising % 5003 // 100):
            check_sort(group, keys, lengths)


def check_refusals():
    is_last = dist.get_rank() == dist.get_world_size() - 1
    keys = put(np.float32([2, 1]))
    for arguments, options, words in [
        ((keys.int(), keys), {}, "rank 0 has float32 keys, but rank . has int32 keys"),
        ((keys, keys), {"descending": True}, "descending=True"),
        ((keys, keys), {"nan_largest": True}, "nan_largest=True"),
        ((keys,), {}, "0 payloads"),
        ((keys, keys.int()), {}, "differ in dtype or shape"),
        ((keys, keys[:, None]), {}, "differ in dtype or shape"),
    ]:
        with pytest.raises(ValueError, match=words):
            lanesort.distributed.sort(*arguments, **options) if is_last else lanesort.distributed.sort(
                keys, keys
            )
    for arguments, error, words in [
        (([2, 1],), TypeError, "type list"),
        ((keys[None],), ValueError, "one-dimensional"),
        ((keys.to(torch.complex64),), TypeError, "complex64"),
        ((keys.to("meta"),), ValueError, "meta"),
        ((keys, keys[:1]), ValueError, "shape"),
        ((keys.clone().requires_grad_(),), ValueError, "gradients"),
    ]:
        with pytest.raises(error if is_last else RuntimeError, match=words if is_last else "failed on rank"):
            lanesort.distributed.sort(*(arguments if is_last else (keys,)))


def main():
    dist.init_process_group(BACKEND, timeout=datetime.timedelta(seconds=120))
    ranks = dist.get_world_size()
    if ranks > 1:
        check_refusals()  # first, so that the sorts show the group to be still in step
    check_sorts(None)
    for members in range(2, ranks):
        group = dist.new_group(list(range(ranks - members, ranks)))
        if dist.get_rank(group) >= 0:
            check_sorts(group)
        else:
            with pytest.raises(ValueError, match="not a member"):
                lanesort.distributed.sort(put([1]), group=group)
    dist.barrier()
    print(f"rank {dist.get_rank()} passed")
    dist.destroy_process_group()


main()
