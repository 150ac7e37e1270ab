"""Reads and writes Llama-style models as GGUF files, the format of llama.cpp."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Format

from decoder import Array, widened

# The element type of a row, for each format that the kernels read as it is.
STORAGE = {
    Format.F32: np.float32,
    Format.F16: np.float16,
    Format.BF16: np.uint16,
    Format.Q8_0: np.int8,
    Format.Q4_0: np.uint8,
}
SCALE_BYTES = 2
# The keys of a LlamaConfig, by their names in a file.
SIZES = {
    "block_count": "num_hidden_layers",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "attention.head_count": "num_attention_heads",
    "attention.head_count_kv": "num_key_value_heads",
}
LAYER_NORMS = {"attn_norm": "input_layernorm", "ffn_norm": "post_attention_layernorm"}
LAYER_MATRICES = {
    "attn_q": "self_attn.q_proj",
    "attn_k": "self_attn.k_proj",
    "attn_v": "self_attn.v_proj",
    "attn_output": "self_attn.o_proj",
    "ffn_gate": "mlp.gate_proj",
    "ffn_up": "mlp.up_proj",
    "ffn_down": "mlp.down_proj",
}


def tensor_names(config: Mapping[str, Any]) -> dict[str, str]:
    """Hugging Face's name for each tensor of a file."""
    names = {"token_embd": "model.embed_tokens", "output_norm": "model.norm"}
    if not config["tie_word_embeddings"]:
        names["output"] = "lm_head"
    for i in range(config["num_hidden_layers"]):
        for own, other in (LAYER_NORMS | LAYER_MATRICES).items():
            names[f"blk.{i}.{own}"] = f"model.layers.{i}.{other}"
    return {f"{own}.weight": f"{other}.weight" for own, other in names.items()}


def turned(name: str, rows: Array, head: tuple[int, int]) -> Array:
    """A file pairs neighbours for the rotary embedding, where Hugging Face pairs the halves of a head."""
    if not name.endswith((".attn_q.weight", ".attn_k.weight")):
        return rows
    return rows.reshape(-1, *head, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)


def rows_of(tensor: gguf.ReaderTensor) -> Array:
    """As weights.pto takes them. In a file, each group's scale comes just before its codes."""
    kind = tensor.tensor_type
    if kind not in (Format.Q8_0, Format.Q4_0):
        return np.asarray(tensor.data).view(STORAGE[kind])
    blocks = np.asarray(tensor.data).reshape(len(tensor.data), -1, gguf.GGML_QUANT_SIZES[kind][1])
    parts = blocks[..., SCALE_BYTES:], blocks[..., :SCALE_BYTES]
    return np.concatenate([part.reshape(len(blocks), -1) for part in parts], 1).view(STORAGE[kind])


def config_of(reader: gguf.GGUFReader) -> dict[str, Any]:
    def field(key: str, default: Any = None) -> Any:
        found = reader.get_field(key)
        if found is None and default is None:
            raise ValueError(f"it lacks {key}")
        return default if found is None else found.contents()

    if (architecture := field("general.architecture")) != "llama":
        raise ValueError(f"its architecture is {architecture}, but decoder.pto implements only llama")
    heads = field("llama.attention.head_count")
    config = {
        key: field(f"llama.{own}", heads if own.endswith("_kv") else None) for own, key in SIZES.items()
    }
    d = config["head_dim"] = field("llama.attention.key_length", config["hidden_size"] // heads)
    if field("llama.rope.scaling.type", "none") != "none" or field("llama.rope.dimension_count", d) != d:
        raise ValueError("its rotary embedding is scaled or partial, which decoder.pto does not implement")
    return config | {
        "rms_norm_eps": field("llama.attention.layer_norm_rms_epsilon"),
        "rope_parameters": {"rope_theta": field("llama.rope.freq_base", 10000.0)},
        "tie_word_embeddings": all(tensor.name != "output.weight" for tensor in reader.tensors),
    }


def read_gguf(path: Path) -> tuple[dict[str, Any], dict[str, Array]]:
    """The configuration and the tensors, as `Decoder` takes them.

    Other formats than those of STORAGE are widened to f32, and so are the layers if they mix formats.
    """
    try:
        reader = gguf.GGUFReader(path)
        config = config_of(reader)
        names, found = tensor_names(config), {tensor.name: tensor for tensor in reader.tensors}
        if odd := sorted(names.keys() ^ found.keys()):
            raise ValueError(
                f"it lacks {odd[0]}" if odd[0] in names else f"decoder.pto has no use for {odd[0]}"
            )
    except (ValueError, IndexError) as error:
        raise ValueError(f"cannot load {path}: {error}") from error

    in_layers = {each.tensor_type for name, each in found.items() if name.split(".")[-2] in LAYER_MATRICES}
    tensors = {}
    for name, tensor in found.items():
        is_mixed = name.startswith("blk.") and len(in_layers) > 1
        if tensor.tensor_type in STORAGE and len(tensor.shape) == 2 and not is_mixed:
            rows = rows_of(tensor)
        else:
            rows = gguf.dequantize(np.asarray(tensor.data), tensor.tensor_type)
        tensors[names[name]] = turned(name, rows, (config["head_dim"] // 2, 2))
    return config | {"vocab_size": len(found["token_embd.weight"].data)}, tensors


def write_gguf(path: Path, config: Mapping[str, Any], tensors: Mapping[str, Array], kind: Format) -> None:
    """Every matrix gets the format `kind`. The file has no tokeniser."""
    writer = gguf.GGUFWriter(path, "llama")
    for own, key in SIZES.items():
        writer.add_uint32(f"llama.{own}", config[key])
    d = config["head_dim"]
    for own in ("attention.key_length", "attention.value_length", "rope.dimension_count"):
        writer.add_uint32(f"llama.{own}", d)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_parameters"]["rope_theta"])
    writer.add_tokenizer_model("none")
    for own, name in tensor_names(config).items():
        rows = turned(own, widened(tensors[name]), (2, d // 2))
        own_kind = kind if rows.ndim == 2 else Format.F32
        writer.add_tensor(own, gguf.quantize(rows, own_kind), raw_dtype=own_kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
