"""examples/llm on GGUF files with tiny random weights."""

import numpy as np
import pytest

from decoder import Decoder, Sequence
from tensors import typed
from test_llm import CONFIG, random_tensors, reference_logits

gguf = pytest.importorskip("gguf")
from gguf_file import read_gguf, write_gguf  # noqa: E402

SIZES = CONFIG | {"hidden_size": 96, "intermediate_size": 160, "head_dim": 16, "max_position_embeddings": 64}


def write(work, name, config=SIZES):
    """Gives the path, and the weights as the file has rounded them."""
    kind, path = gguf.GGMLQuantizationType[name], work.folder / "model.gguf"
    tensors = {key: t.values for key, t in random_tensors(config, "f32").items()}
    write_gguf(path, config, tensors, kind)
    return path, {
        key: typed(gguf.dequantize(gguf.quantize(x, kind), kind) if x.ndim == 2 else x)
        for key, x in tensors.items()
    }


# Activations in eight bits move a logit, which is about 1, by a few hundredths.
@pytest.mark.parametrize(
    ("name", "target", "tolerance"),
    [("BF16", "host", 1e-4), ("Q8_0", "host", 0.1), ("Q4_0", "host", 0.1), ("Q4_0", "a2a3", 0.1)],
)
def test_logits(work, name, target, tolerance):
    path, rounded = write(work, name)
    decoder = Decoder(work.binary, *read_gguf(path), capacity=32, page=16, target=target)
    text, sequence = np.random.default_rng(1).integers(0, SIZES["vocab_size"], 21).tolist(), Sequence()
    got = [decoder.prefill(sequence, text[:20]), decoder.decode([sequence], text[20:])[0]]
    np.testing.assert_allclose(got, reference_logits(SIZES, rounded, text)[-2:], rtol=0, atol=tolerance)


def test_other_formats_are_widened(work):
    path, rounded = write(work, "Q5_1")
    _, tensors = read_gguf(path)
    assert tensors.keys() == rounded.keys()
    assert all((tensors[name] == rounded[name].values).all() for name in rounded)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:2000], "cannot load"),
        (lambda data: b"JUNK" + data[4:], "cannot load"),
        (lambda data: data.replace(b"llama", b"mamba"), "implements only llama"),
        (lambda data: data.replace(b"blk.1.ffn_up", b"blk.9.ffn_up"), "lacks blk.1.ffn_up"),
    ],
)
def test_a_bad_file_is_named(work, damage, message):
    path, _ = write(work, "Q8_0")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match=message):
        read_gguf(path)
