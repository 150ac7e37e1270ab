"""examples/llm with tiny random weights, against a decoder in NumPy that has no cache."""

import itertools

import numpy as np
import pytest

from decoder import Decoder, Sequence
from tensors import to_bytes, typed

CONFIG = {
    "vocab_size": 150,
    "num_hidden_layers": 2,
    "hidden_size": 104,
    "intermediate_size": 136,
    "num_attention_heads": 6,
    "num_key_value_heads": 2,
    "head_dim": 24,
    "rms_norm_eps": 1e-5,
    "rope_parameters": {"rope_theta": 1000.0},
    "tie_word_embeddings": False,
}
SMOLLM2_LAYER = CONFIG | {
    "num_hidden_layers": 1,
    "hidden_size": 576,
    "intermediate_size": 1536,
    "num_attention_heads": 9,
    "num_key_value_heads": 3,
    "head_dim": 64,
}
TOLERANCE = 1e-4


def random_tensors(config, dtype):
    random = np.random.default_rng(0)
    hidden, inner, d = config["hidden_size"], config["intermediate_size"], config["head_dim"]
    queries, keys = config["num_attention_heads"] * d, config["num_key_value_heads"] * d
    layer = {
        "input_layernorm": [hidden],
        "self_attn.q_proj": [queries, hidden],
        "self_attn.k_proj": [keys, hidden],
        "self_attn.v_proj": [keys, hidden],
        "self_attn.o_proj": [hidden, queries],
        "post_attention_layernorm": [hidden],
        "mlp.gate_proj": [inner, hidden],
        "mlp.up_proj": [inner, hidden],
        "mlp.down_proj": [hidden, inner],
    }
    shapes = {
        f"model.layers.{i}.{name}": layer[name] for i in range(config["num_hidden_layers"]) for name in layer
    }
    shapes |= dict.fromkeys(["model.embed_tokens", "lm_head"], (config["vocab_size"], hidden))
    shapes["model.norm"] = [hidden]
    return {
        f"{name}.weight": typed(random.normal(len(shape) == 1, shape[-1] ** -0.5, shape), dtype)
        for name, shape in shapes.items()
    }


def reference_logits(config, tensors, tokens):
    """In f64, for every position."""
    count, d = len(tokens), config["head_dim"]
    angles = np.arange(count)[:, None] * config["rope_parameters"]["rope_theta"] ** -(np.arange(0, d, 2) / d)

    def weight(name):
        return tensors[f"{name}.weight"].values.astype(np.float64)

    def norm(x, name):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + config["rms_norm_eps"]) * weight(name)

    def heads(x, name):
        split = (x @ weight(name).T).reshape(count, -1, d).swapaxes(0, 1)
        return split.repeat(config["num_attention_heads"] // len(split), 0)

    def rotate(x):
        turned = (x[..., : d // 2] + 1j * x[..., d // 2 :]) * np.exp(1j * angles)
        return np.concatenate([turned.real, turned.imag], -1)

    x = weight("model.embed_tokens")[tokens]
    for layer in (f"model.layers.{i}." for i in range(config["num_hidden_layers"])):
        h = norm(x, layer + "input_layernorm")
        q, k, v = (heads(h, f"{layer}self_attn.{part}_proj") for part in "qkv")
        shares = np.tril(np.exp(rotate(q) @ rotate(k).swapaxes(1, 2) / np.sqrt(d)))
        attended = (shares / shares.sum(-1, keepdims=True)) @ v
        x = x + attended.swapaxes(0, 1).reshape(count, -1) @ weight(layer + "self_attn.o_proj").T
        h = norm(x, layer + "post_attention_layernorm")
        gate, up = (h @ weight(f"{layer}mlp.{part}_proj").T for part in ("gate", "up"))
        x = x + (gate / (1 + np.exp(-gate)) * up) @ weight(layer + "mlp.down_proj").T
    return norm(x, "model.norm") @ weight("lm_head").T


def build(work, config, dtype, **options):
    tensors = random_tensors(config, dtype)
    stored = {
        name: np.frombuffer(to_bytes(t), np.uint16).reshape(t.values.shape) if dtype == "bf16" else t.values
        for name, t in tensors.items()
    }
    return Decoder(work.binary, config, stored, **options), lambda t: reference_logits(config, tensors, t)


@pytest.mark.parametrize(
    ("config", "target", "dtype"),
    [
        (CONFIG, "host", "f32"),
        (CONFIG, "host", "bf16"),
        (CONFIG, "a2a3", "f16"),
        pytest.param(SMOLLM2_LAYER, "a2a3", "bf16", id="full-size-layer"),
    ],
)
def test_ragged_batch_on_interleaved_pages(work, config, target, dtype):
    decoder, reference = build(work, config, dtype, capacity=200, page=16, target=target)
    random = np.random.default_rng(1)
    chunks = [[1], [15], [40, 37], [3], [16], [7, 1]]
    texts = [random.integers(0, config["vocab_size"], sum(sizes) + 3).tolist() for sizes in chunks]
    wanted = [reference(text) for text in texts]
    sequences = [Sequence() for _ in texts]

    for turn in range(2):
        for sequence, text, sizes, want in zip(sequences, texts, chunks, wanted, strict=True):
            for size in sizes[turn : turn + 1]:
                logits = decoder.prefill(sequence, text[sequence.length :][:size])
                np.testing.assert_allclose(logits, want[sequence.length - 1], rtol=0, atol=TOLERANCE)
    for batch in (6, 3, 1):
        tokens = [text[sequence.length] for sequence, text in zip(sequences[:batch], texts, strict=False)]
        rows = decoder.decode(sequences[:batch], tokens)
        for logits, sequence, want in zip(rows, sequences, wanted, strict=False):
            np.testing.assert_allclose(logits, want[sequence.length - 1], rtol=0, atol=TOLERANCE)


def test_greedy_tokens_and_a_full_cache(work):
    decoder, reference = build(work, CONFIG, "f32", capacity=48, page=16)
    prompt = [5, 9, 140, 0, 77]
    text = prompt + list(itertools.islice(decoder.greedy(prompt), 32))
    assert text[len(prompt) :] == reference(text).argmax(-1)[len(prompt) - 1 : -1].tolist()
    with pytest.raises(MemoryError):
        list(decoder.greedy(prompt))
    assert sorted(decoder.free_pages) == [0, 1, 2]
