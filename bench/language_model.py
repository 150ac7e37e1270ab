"""Compares examples/llm with transformers on the same cores: logits, greedy tokens and speed."""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache, StaticCache

from checkpoint import DEFAULT_MODEL, read_config, read_tensors
from decoder import Array, Decoder, Sequence, widened

PROMPT_TOKENS, STEPS, ROUNDS = 256, 32, 5
TOLERANCE = 1e-3
QUESTION = "Explain how a compiler turns a program into machine code, step by step."

# Feeds a prompt and then each token in turn. Gives the logits after each, and the times of both phases.
Run = tuple[Array, float, float]


def timed(prefill: Callable[[], Array], decode: Callable[[int], Array]) -> Run:
    """Greedy generation."""
    start = time.perf_counter()
    logits = [prefill()]
    middle = time.perf_counter()
    for _ in range(STEPS):
        logits.append(decode(int(logits[-1].argmax())))
    return np.stack(logits), middle - start, time.perf_counter() - middle


def on_ptoc(decoder: Decoder) -> Callable[[list[int]], Run]:
    def run(prompt: list[int]) -> Run:
        sequence = Sequence()
        result = timed(
            lambda: decoder.prefill(sequence, prompt), lambda t: decoder.decode([sequence], [t])[0]
        )
        decoder.release(sequence)
        return result

    return run


def on_pytorch(name: str, dtype: torch.dtype, compiled: bool) -> Callable[[list[int]], Run]:
    """Only decoding is compiled, over a static cache, as transformers' own `generate` does it."""
    model = AutoModelForCausalLM.from_pretrained(name, dtype=dtype).eval()
    step = torch.compile(model, dynamic=False) if compiled else model
    static = StaticCache(model.config, max_cache_len=PROMPT_TOKENS + STEPS)

    def run(prompt: list[int]) -> Run:
        cache = static if compiled else DynamicCache(config=model.config)

        def forward(function: Callable[..., dict[str, torch.Tensor]], tokens: list[int]) -> Array:
            output = function(torch.tensor([tokens]), cache=cache, logits_to_keep=1)
            return np.asarray(output["logits"][0, -1].float())

        with torch.inference_mode():
            static.reset()
            return timed(lambda: forward(model, prompt), lambda token: forward(step, [token]))

    return run


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/llm", description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--ptoc", type=Path, default="build/bin/ptoc")
    parser.add_argument(
        "--no-compile", action="store_true", help="leave out torch.compile, which takes minutes"
    )
    options = parser.parse_args()

    config, published = read_config(options.model), read_tensors(options.model)
    wide = {name: widened(tensor) for name, tensor in published.items()}
    contenders = {
        "PyTorch eager, `f32`": on_pytorch(options.model, torch.float32, compiled=False),
        "PyTorch eager, `bf16`": on_pytorch(options.model, torch.bfloat16, compiled=False),
    }
    if not options.no_compile:
        contenders["`torch.compile`, `f32`"] = on_pytorch(options.model, torch.float32, compiled=True)
    for label, tensors in ("ptoc, `f32` weights", wide), ("ptoc, weights as published", published):
        contenders[label] = on_ptoc(Decoder(options.ptoc, config, tensors, PROMPT_TOKENS + STEPS))

    tokenizer = AutoTokenizer.from_pretrained(options.model)
    chat = [{"role": "user", "content": " ".join([QUESTION] * PROMPT_TOKENS)}]
    long_prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"][
        -PROMPT_TOKENS:
    ]
    chat[0]["content"] = QUESTION
    prompts = [tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"], long_prompt]

    logits = {label: np.stack([run(prompt)[0] for prompt in prompts]) for label, run in contenders.items()}
    rounds = [{label: run(long_prompt) for label, run in contenders.items()} for _ in range(ROUNDS)]

    wanted, failed = next(iter(logits.values())), False
    print(
        "| Contender | Prefill, tokens/s | Decode, tokens/s | Largest error of a logit | Same greedy tokens |"
    )
    print("|---|---|---|---|---|")
    for label, got in logits.items():
        prefill = PROMPT_TOKENS / statistics.median(each[label][1] for each in rounds)
        decode = STEPS / statistics.median(each[label][2] for each in rounds)
        # After a different token the inputs differ, so later logits say nothing.
        agrees = np.cumprod(got.argmax(-1) == wanted.argmax(-1), axis=1).astype(bool)
        error = np.abs(got - wanted)[agrees].max(initial=0)
        print(f"| {label} | {prefill:.0f} | {decode:.1f} | {error:.1e} | {agrees.sum()} of {agrees.size} |")
        failed |= label.startswith("ptoc") and not (agrees.all() and error <= TOLERANCE)
    return failed


if __name__ == "__main__":
    sys.exit(main())
