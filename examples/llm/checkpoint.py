"""Reads a Llama-style model from Hugging Face, or from a folder, without PyTorch."""

from pathlib import Path
from typing import Any

import numpy as np
import safetensors
from huggingface_hub import snapshot_download
from transformers import AutoConfig

from decoder import Array

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
STORAGE = {"F32": np.float32, "F16": np.float16, "BF16": np.uint16}


def read_config(model: str) -> dict[str, Any]:
    config: dict[str, Any] = AutoConfig.from_pretrained(model).to_dict()
    implemented = {"model_type": "llama", "hidden_act": "silu", "attention_bias": False, "mlp_bias": False}
    settings = config | config.get("rope_parameters", {})
    for key, wanted in (implemented | {"rope_type": "default"}).items():
        if settings[key] != wanted:
            raise ValueError(f"{model} has {key} = {settings[key]}, but decoder.pto implements only {wanted}")
    return config


def read_tensors(model: str) -> dict[str, Array]:
    folder = model if Path(model).is_dir() else snapshot_download(model, allow_patterns="model*.safetensors")
    paths = sorted(Path(folder).glob("model*.safetensors"))
    if not paths:
        raise ValueError(f"{model} has no model.safetensors")
    tensors = {}
    for path in paths:
        for name, tensor in safetensors.deserialize(path.read_bytes()):
            if tensor["dtype"] not in STORAGE:
                raise ValueError(f"{name} in {model} is {tensor['dtype']}, not {' or '.join(STORAGE)}")
            tensors[name] = np.frombuffer(tensor["data"], STORAGE[tensor["dtype"]]).reshape(tensor["shape"])
    return tensors
