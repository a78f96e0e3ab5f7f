"""Top-p (nucleus) sampling in plain PyTorch, timed with and without lanesort.torch.enable().

python examples/top_p.py [--batch 64] [--vocabulary 151936] [--device cpu]
"""

import argparse
import statistics
import time

import lanesort.torch
import torch


def sample_top_p(logits: torch.Tensor, p: float) -> torch.Tensor:
    """Draw a token for each row from the fewest likeliest tokens whose probabilities add up to p."""
    probabilities, tokens = logits.softmax(-1).sort(descending=True, stable=True)
    mass_before = probabilities.cumsum(-1) - probabilities
    nucleus = probabilities.masked_fill(mass_before >= p, 0)
    return tokens.gather(-1, torch.multinomial(nucleus, 1)).squeeze(-1)


def time_sampler(logits: torch.Tensor, rounds: int) -> tuple[list[int], float]:
    """The tokens drawn from a fixed seed, and the median milliseconds of a step."""
    times = []
    for _ in range(1 + rounds):  # the first warms up
        torch.manual_seed(0)
        start = time.perf_counter()
        tokens = sample_top_p(logits, p=0.9).tolist()  # waits for the GPU
        times.append(time.perf_counter() - start)
    return tokens, statistics.median(times[1:]) * 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--vocabulary", type=int, default=151936)
    parser.add_argument(
        "--device", choices=["cuda", "cpu"], default="cuda" if torch.cuda.is_available() else "cpu"
    )
    options = parser.parse_args()
    torch.manual_seed(0)
    logits = (3 * torch.randn(options.batch, options.vocabulary, device=options.device)).bfloat16().float()
    rounds = 50 if options.device == "cuda" else 5

    tokens, before = time_sampler(logits, rounds)
    with lanesort.torch.enable(devices=(options.device,)):
        routed_tokens, after = time_sampler(logits, rounds)

    same = sum(a == b for a, b in zip(tokens, routed_tokens, strict=True))
    print(f"{options.batch} x {options.vocabulary} logits on {options.device}")
    print(f"torch     {before:9.3f} ms a step")
    print(f"lanesort  {after:9.3f} ms a step, {before / after:.2f} times as fast")
    print(f"{same} of {len(tokens)} tokens are the same; {lanesort.torch.stats()}")


if __name__ == "__main__":
    main()
