"""Answers a prompt with a language model whose every operation is in decoder.pto."""

import argparse
import itertools
import sys
import time
from pathlib import Path

import numpy as np
from transformers import AutoTokenizer, TextStreamer

import ptoc
from checkpoint import DEFAULT_MODEL, read_config, read_tensors
from decoder import Decoder
from gguf_file import read_gguf
from tensor_parallel import shard

parser = argparse.ArgumentParser(prog="generate", description=__doc__)
parser.add_argument("prompt", nargs="?", default="Why is the sky blue?")
parser.add_argument("--model", default=DEFAULT_MODEL, help="a name on Hugging Face, or a folder")
parser.add_argument(
    "--gguf", type=Path, help="take the weights from this file, and only the tokeniser from --model"
)
parser.add_argument("--tokens", type=int, default=200, help="the most tokens to generate")
parser.add_argument("--threads", type=int, default=0, help="one for each core by default")
parser.add_argument("--target", default="host", choices=["host", "a2a3", "a5"])
parser.add_argument("--mpi", action="store_true", help="share the model among the processes of mpirun")
parser.add_argument("--ptoc", type=Path, default="ptoc", help="the compiler")
options = parser.parse_args()
if options.tokens < 1 or not options.prompt:
    parser.error("give a prompt, and at least one token to generate")

try:
    ranks = ptoc.Communicator.mpi() if options.mpi else None
    if options.gguf:
        config, tensors = read_gguf(options.gguf)
    else:
        config, tensors = read_config(options.model), read_tensors(options.model)
    if ranks:
        config, tensors = shard(config, tensors, ranks.rank, ranks.world_size)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
except (OSError, ValueError, ptoc.Error) as error:
    sys.exit(f"error: {error}")

if tokenizer.chat_template:
    chat = [{"role": "user", "content": options.prompt}]
    prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
else:
    prompt = tokenizer.encode(options.prompt)
capacity = len(prompt) + options.tokens
decoder = Decoder(
    options.ptoc, config, tensors, capacity, target=options.target, threads=options.threads, ranks=ranks
)
speaks = not ranks or ranks.rank == 0  # Every rank gets the same tokens.

streamer = TextStreamer(tokenizer, skip_special_tokens=True)
times = [time.perf_counter()]
for token in itertools.islice(decoder.greedy(prompt), options.tokens):
    times.append(time.perf_counter())
    if token == tokenizer.eos_token_id:
        break
    if speaks:
        streamer.put(np.array([token]))
if not speaks:
    sys.exit()
streamer.end()

report = f"prefill: {len(prompt)} tokens at {len(prompt) / (times[1] - times[0]):.1f} a second"
if steps := len(times) - 2:
    report += f"; decode: {steps} tokens at {steps / (times[-1] - times[1]):.1f} a second"
print(report, file=sys.stderr)
