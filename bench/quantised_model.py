"""Compares examples/llm with llama.cpp on the same GGUF files and the same cores: speed and perplexity."""

import argparse
import os
import statistics
import sys
import time
from pathlib import Path
from pydoc_data.topics import topics
from typing import Protocol

# First: transformers needs it, and the system's C++ library, which llama.cpp loads, may be too old for it.
import torch  # noqa: F401

# isort: split
import llama_cpp
import numpy as np
from gguf import GGMLQuantizationType as Format
from transformers import AutoTokenizer

from checkpoint import DEFAULT_MODEL, read_config, read_tensors
from decoder import Array, Decoder, Sequence
from gguf_file import read_gguf, write_gguf
from suite.tools import WORK, print_header, print_row, processor

FORMATS = ["BF16", "Q8_0", "Q4_0"]
PROMPT_TOKENS, STEPS = 256, 32
# Perplexity is that of the tokens that follow a prompt, in each of several pieces of a text.
SCORED_TOKENS = 256
CAPACITY = PROMPT_TOKENS + SCORED_TOKENS
LARGEST_PERPLEXITY_RATIO = 1.01
# The threads of one contender spin for a while after their work.
PAUSE_SECONDS = 0.05


class Model(Protocol):
    """Each method gives the logits of the next token."""

    def start(self, prompt: list[int]) -> Array: ...
    def step(self, token: int) -> Array: ...


class OnPtoc:
    def __init__(self, path: Path, compiler: Path, threads: int) -> None:
        self.decoder, self.sequence = (
            Decoder(compiler, *read_gguf(path), CAPACITY, threads=threads),
            Sequence(),
        )

    def start(self, prompt: list[int]) -> Array:
        self.decoder.release(self.sequence)
        return self.decoder.prefill(self.sequence, prompt)

    def step(self, token: int) -> Array:
        return self.decoder.decode([self.sequence], [token]).reshape(-1)


class OnLlamaCpp:
    def __init__(self, path: Path, threads: int, flash: bool) -> None:
        self.model = llama_cpp.Llama(
            str(path),
            n_ctx=CAPACITY,
            n_threads=threads,
            n_threads_batch=threads,
            flash_attn=flash,
            verbose=False,
        )

    def start(self, prompt: list[int]) -> Array:
        self.model.reset()
        return self.feed(prompt)

    def step(self, token: int) -> Array:
        return self.feed([token])

    def feed(self, tokens: list[int]) -> Array:
        self.model.eval(tokens)
        return np.ctypeslib.as_array(
            llama_cpp.llama_get_logits_ith(self.model.ctx, -1), [self.model.n_vocab()]
        )


def speeds(model: Model, text: list[int]) -> tuple[float, float, float]:
    """Tokens a second: of the prompt, of decoding after it, and of decoding from an empty cache."""

    def decoding() -> float:
        start = time.perf_counter()
        for token in text[PROMPT_TOKENS:][:STEPS]:
            model.step(token)
        return STEPS / (time.perf_counter() - start)

    time.sleep(PAUSE_SECONDS)
    model.start(text[:1])
    from_empty, start = decoding(), time.perf_counter()
    model.start(text[:PROMPT_TOKENS])
    return PROMPT_TOKENS / (time.perf_counter() - start), decoding(), from_empty


def perplexity(model: Model, text: list[int], pieces: int) -> float:
    losses = []
    for first in range(0, pieces * CAPACITY, CAPACITY):
        logits = model.start(text[first:][:PROMPT_TOKENS])
        for token in text[first + PROMPT_TOKENS : first + CAPACITY]:
            losses.append(np.log(np.exp(logits - logits[token], dtype=np.float64).sum()))
            logits = model.step(token)
    return float(np.exp(np.mean(losses)))


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/gguf", description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--ptoc", type=Path, default="build/bin/ptoc")
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=5, help="of timing; 0 for none")
    parser.add_argument("--pieces", type=int, choices=range(9), default=4, help="for perplexity; 0 for none")
    options = parser.parse_args()

    # Python's own description of its language is prose that every installation has.
    prose = "\n".join(topics[name] for name in ("objects", "execmodel", "types"))
    text = AutoTokenizer.from_pretrained(options.model).encode(" ".join(prose.split()), verbose=False)
    print(f"llama-cpp-python {llama_cpp.__version__}; {processor()}; {options.threads} threads")
    print_header("Weights", "Contender", "Prompt", "Decoding after it", "Decoding from empty", "Perplexity")
    failed = False
    for name in options.formats:
        path = WORK / f"{Path(options.model).name}-{name}.gguf"
        if not path.exists():
            partial = path.with_suffix(".part")
            write_gguf(partial, read_config(options.model), read_tensors(options.model), Format[name])
            partial.rename(path)
        models: dict[str, Model] = {
            "ptoc": OnPtoc(path, options.ptoc, options.threads),
            "llama.cpp": OnLlamaCpp(path, options.threads, flash=False),
            "llama.cpp, flash attention": OnLlamaCpp(path, options.threads, flash=True),
        }
        rounds = [
            {label: speeds(each, text) for label, each in models.items()} for _ in range(options.rounds)
        ]
        scores = {
            label: perplexity(models[label], text, options.pieces)
            for label in list(models)[:2]
            if options.pieces
        }
        for label in models:
            medians = [
                f"{statistics.median(each[label][i] for each in rounds):.1f}" if rounds else ""
                for i in range(3)
            ]
            print_row(name, label, *medians, f"{scores[label]:.3f}" if label in scores else "")
        failed |= bool(scores) and not scores["ptoc"] <= LARGEST_PERPLEXITY_RATIO * scores["llama.cpp"]
    return failed


if __name__ == "__main__":
    sys.exit(main())
