"""Top-p (nucleus) sampling by a sort in plain PyTorch, and by lanesort.filter_logits.

python examples/top_p.py [--batch 64] [--vocabulary 151936] [--device cpu] [--generate]
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import lanesort
import lanesort.torch
import torch

TOP_P = 0.9
NEW_TOKENS = 16


def filter_by_sorting(logits: torch.Tensor) -> torch.Tensor:
    values, tokens = logits.sort(descending=True, stable=True)
    mass = values.softmax(-1)
    return logits.scatter(-1, tokens, values.masked_fill(mass.cumsum(-1) - mass >= TOP_P, -torch.inf))


def milliseconds(step: Callable[[], Any], rounds: int) -> float:
    times = []
    for _ in range(1 + rounds):  # the first warms up
        start = time.perf_counter()
        step().view(-1)[0].item()  # waits for the GPU
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:]) * 1e3


def report(what: str, before: float, after: float) -> None:
    print(f"{what}: torch {before:.3f} ms, lanesort {after:.3f} ms, {before / after:.2f} times as fast")


def compare_in_generate(batch: int, vocabulary: int, device: str) -> None:
    """A small model with random weights, so that nothing is downloaded."""
    import transformers  # type: ignore[import-not-found, unused-ignore]

    library: Any = transformers
    config = library.GPT2Config(
        vocab_size=vocabulary, n_embd=256, n_layer=2, n_head=4, bos_token_id=0, eos_token_id=0
    )
    model = library.GPT2LMHeadModel(config).to(device).eval()
    prompts = torch.ones(batch, 4, dtype=torch.int64, device=device)  # all ones, as is their mask

    def per_token(**sampling: Any) -> float:
        options = {"do_sample": True, "top_k": 0, "max_new_tokens": NEW_TOKENS, "pad_token_id": 0, **sampling}
        return (
            milliseconds(lambda: model.generate(prompts, attention_mask=prompts, **options), rounds=3)
            / NEW_TOKENS
        )

    processor = lanesort.torch.LogitsFilter(top_p=TOP_P)
    report("a token of generate", per_token(top_p=TOP_P), per_token(logits_processor=[processor]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--vocabulary", type=int, default=151936)
    parser.add_argument(
        "--device", choices=["cuda", "cpu"], default="cuda" if torch.cuda.is_available() else "cpu"
    )
    parser.add_argument("--generate", action="store_true", help="also time transformers' generate")
    options = parser.parse_args()
    torch.manual_seed(0)
    logits = (3 * torch.randn(options.batch, options.vocabulary, device=options.device)).bfloat16().float()
    rounds = 50 if options.device == "cuda" else 3

    print(f"{options.batch} x {options.vocabulary} logits on {options.device}")
    before = milliseconds(lambda: filter_by_sorting(logits), rounds)
    report("the filter", before, milliseconds(lambda: lanesort.filter_logits(logits, top_p=TOP_P), rounds))
    same = (lanesort.filter_logits(logits, top_p=TOP_P) == filter_by_sorting(logits.double())).all(-1)
    print(f"{int(same.sum())} of {len(same)} rows keep the same tokens as a sort in float64")
    if options.generate:
        compare_in_generate(options.batch, options.vocabulary, options.device)


if __name__ == "__main__":
    main()
