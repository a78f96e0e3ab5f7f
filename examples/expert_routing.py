"""A mixture-of-experts layer whose routing never waits for the GPU, so that one CUDA graph holds all of it.

python examples/expert_routing.py [--tokens 16384] [--experts 256] [--device cpu]
"""

import argparse
import timeit
from collections.abc import Callable

import lanesort
import torch
from torch import Tensor

WIDTH, EXPERTS_A_TOKEN = 64, 8


def layer(tokens: Tensor, router: Tensor, experts: Tensor, capacity: int) -> Tensor:
    """Each token picks its best experts, and each expert serves the first `capacity` tokens that pick it."""
    scores, choices = lanesort.top_k(tokens @ router, EXPERTS_A_TOKEN)
    groups = lanesort.group_by(choices, num_groups=len(experts), check=False)

    slots = torch.arange(capacity, device=tokens.device)
    picks = groups.order[(groups.offsets[:-1, None] + slots).clamp(max=choices.numel() - 1)]
    gates = scores.softmax(-1).flatten()[picks] * (slots < groups.counts[:, None])
    owners = picks // EXPERTS_A_TOKEN
    outputs = torch.bmm(tokens[owners], experts) * gates[..., None]
    return torch.zeros_like(tokens).index_add_(0, owners.flatten(), outputs.flatten(0, 1))


def plain_layer(tokens: Tensor, router: Tensor, experts: Tensor, capacity: int) -> Tensor:
    """The same in torch alone, one expert at a time."""
    scores, choices = (
        each[:, :EXPERTS_A_TOKEN] for each in (tokens @ router).sort(descending=True, stable=True)
    )
    gates, result = scores.softmax(-1), torch.zeros_like(tokens)
    for number, expert in enumerate(experts):
        owners, places = (choices == number).nonzero()[:capacity].T
        result[owners] += tokens[owners] @ expert * gates[owners, places, None]
    return result


def microseconds(step: Callable[[], object], rounds: int = 50) -> float:
    def steps() -> None:
        for _ in range(rounds):
            step()
        torch.cuda.synchronize()

    return min(timeit.repeat(steps, number=1, repeat=3)) / rounds * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=16384)
    parser.add_argument("--experts", type=int, default=256)
    parser.add_argument(
        "--device", choices=["cuda", "cpu"], default="cuda" if torch.cuda.is_available() else "cpu"
    )
    options = parser.parse_args()
    torch.manual_seed(0)
    with torch.device(options.device):
        tokens = torch.randn(options.tokens, WIDTH)
        router = torch.randn(WIDTH, options.experts) / WIDTH**0.5
        experts = torch.randn(options.experts, WIDTH, WIDTH) / WIDTH**0.5
    arguments = (tokens, router, experts, 5 * options.tokens * EXPERTS_A_TOKEN // (4 * options.experts))

    result = layer(*arguments)  # also warms up
    if options.device == "cuda":
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            result = layer(*arguments)
        tokens.normal_()  # the graph routes whatever the tensor holds when it is replayed
        print(f"eager {microseconds(lambda: layer(*arguments)):8.1f} us a step")
        print(f"graph {microseconds(graph.replay):8.1f} us a step")

    torch.testing.assert_close(result, plain_layer(*arguments), atol=1e-4, rtol=1e-4)
    print(f"{options.tokens} tokens through {options.experts} experts match the plain layer")


if __name__ == "__main__":
    main()
