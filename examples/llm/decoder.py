"""Compiles decoder.pto for a Llama-style model, and hands out the pages of its KV cache."""

import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ptoc

Array = NDArray[Any]

# NumPy has no bf16, so those weights are held as their bits. Bytes are the quantised rows of weights.pto.
ELEMENT_TYPES = {"float32": "f32", "float16": "f16", "uint16": "bf16", "int8": "i8", "uint8": "u8"}
# For each constant that is an element type, a weight that has it.
TYPED_BY = {"WEIGHT": "qkv", "EMBEDDING": "embedding", "HEAD": "head", "NORM": "final_norm"}


@dataclass
class Sequence:
    length: int = 0
    pages: list[int] = field(default_factory=list)


def widened(tensor: Array) -> Array:
    """Floats of any type, in f32."""
    is_bf16 = tensor.dtype == np.uint16
    return (tensor.astype(np.uint32) << 16).view(np.float32) if is_bf16 else tensor.astype(np.float32)


def stacked_weights(config: Mapping[str, Any], tensors: Mapping[str, Array]) -> dict[str, Array]:
    """The kernels' weights, from tensors with the names that Hugging Face gives them."""

    def stacked(*names: str) -> Array:
        layers = range(config["num_hidden_layers"])
        return np.stack(
            [np.concatenate([tensors[f"model.layers.{i}.{name}.weight"] for name in names]) for i in layers]
        )

    embedding = tensors["model.embed_tokens.weight"]
    return {
        "embedding": embedding,
        "attention_norm": stacked("input_layernorm"),
        "qkv": stacked("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
        "output": stacked("self_attn.o_proj"),
        "ffn_norm": stacked("post_attention_layernorm"),
        "gate": stacked("mlp.gate_proj"),
        "up": stacked("mlp.up_proj"),
        "down": stacked("mlp.down_proj"),
        "final_norm": tensors["model.norm.weight"],
        "head": embedding if config["tie_word_embeddings"] else tensors["lm_head.weight"],
    }


def compile_module(compiler: Path, target: str, constants: Mapping[str, object]) -> ptoc.Module:
    source = Path(__file__).with_name("decoder.pto")
    defines = [f"-D{name}={value}" for name, value in constants.items()]
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "decoder.ptom")
        subprocess.run(
            [
                compiler,
                source,
                f"--target={target}",
                *defines,
                "--emit=module",
                "--layout=dense",
                "-o",
                module,
            ],
            check=True,
        )
        return ptoc.load(module)


class Decoder:
    """`config` has the keys of a LlamaConfig. The cache holds `capacity` tokens, in pages of `page`.

    With `ranks`, the model is this rank's shard, and every rank must make the same calls.
    """

    def __init__(
        self,
        compiler: Path,
        config: Mapping[str, Any],
        tensors: Mapping[str, Array],
        capacity: int,
        page: int = 64,
        target: str = "host",
        threads: int = 0,
        ranks: ptoc.Communicator | None = None,
    ) -> None:
        weights = stacked_weights(config, tensors)
        d = config["head_dim"]
        layers, kv_heads = config["num_hidden_layers"], config["num_key_value_heads"]
        self.vocabulary, self.page = config["vocab_size"], page
        constants = {
            **{constant: ELEMENT_TYPES[weights[name].dtype.name] for constant, name in TYPED_BY.items()},
            "VOCABULARY": self.vocabulary,
            "LAYERS": layers,
            "HIDDEN": config["hidden_size"],
            "INNER": config["intermediate_size"],
            "HEADS": config["num_attention_heads"],
            "KV_HEADS": kv_heads,
            "D": d,
            "EPSILON": config["rms_norm_eps"],
            "PAGE": page,
            "SHARDED": int(ranks is not None),
        }
        module = compile_module(compiler, target, constants)

        self.free_pages = list(range(-(-capacity // page)))
        cache = (layers, kv_heads, len(self.free_pages), page, d)
        theta = config["rope_parameters"]["rope_theta"]
        state = {
            **{name: ptoc.BFloat16Bits(w) if w.dtype == np.uint16 else w for name, w in weights.items()},
            "frequencies": (theta ** -(np.arange(0, d, 2) / d)).astype(np.float32),
            "keys": np.zeros(cache, np.float32),
            "values": np.zeros(cache, np.float32),
        }
        self.prefill_kernel = module["prefill"].with_options(threads=threads).bind(**state)
        self.decode_kernel = module["decode"].with_options(threads=threads).bind(**state)
        if ranks:
            self.prefill_kernel, self.decode_kernel = (
                self.prefill_kernel.on(ranks),
                self.decode_kernel.on(ranks),
            )

    def prefill(self, sequence: Sequence, tokens: list[int]) -> Array:
        """Appends at least one token, and gives the logits of the next."""
        self._reserve(sequence, len(tokens))
        logits = np.empty((1, self.vocabulary), np.float32)
        self.prefill_kernel(
            np.array(tokens, np.int32), sequence.length, np.array(sequence.pages, np.int32), logits
        )
        sequence.length += len(tokens)
        return logits.reshape(-1)

    def decode(self, sequences: list[Sequence], tokens: list[int]) -> Array:
        """Appends one token to each sequence, and gives a row of logits for each."""
        for sequence in sequences:
            self._reserve(sequence, 1)
        pages = np.full((len(sequences), max(len(each.pages) for each in sequences)), -1, np.int32)
        for row, sequence in zip(pages, sequences, strict=True):
            row[: len(sequence.pages)] = sequence.pages
        past = np.array([sequence.length for sequence in sequences], np.int32)
        logits = np.empty((len(sequences), self.vocabulary), np.float32)
        self.decode_kernel(np.array(tokens, np.int32), past, pages, logits)
        for sequence in sequences:
            sequence.length += 1
        return logits

    def release(self, sequence: Sequence) -> None:
        self.free_pages += sequence.pages
        sequence.length, sequence.pages = 0, []

    def greedy(self, prompt: list[int]) -> Iterator[int]:
        """The likeliest next token, again and again."""
        sequence = Sequence()
        try:
            token = int(self.prefill(sequence, prompt).argmax())
            while True:
                yield token
                token = int(self.decode([sequence], [token]).argmax())
        finally:
            self.release(sequence)

    def _reserve(self, sequence: Sequence, tokens: int) -> None:
        while len(sequence.pages) * self.page < sequence.length + tokens:
            if not self.free_pages:
                raise MemoryError("the KV cache is full")
            sequence.pages.append(self.free_pages.pop())
