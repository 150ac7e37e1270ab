"""Generates text with a Llama-style model of `transformers`: as it is, then with ptoc's norms and MLPs."""

import argparse
import sys
from pathlib import Path
from typing import Any

import torch
import transformers

import ptoc
import ptoc.torch

TYPES = {torch.float32: "f32", torch.float16: "f16", torch.bfloat16: "bf16"}


def replace_layers(model: Any, target: str = "host", device: str | None = None) -> int:
    """The modules keep their weights, and get a new `forward`. Gives how many were changed."""
    config = model.config
    if config.model_type != "llama" or config.hidden_act != "silu" or config.mlp_bias:
        raise ValueError("this example takes a model of type llama, with SiLU and no biases in its MLP")
    defines = {"HIDDEN": config.hidden_size, "INNER": config.intermediate_size, "TYPE": TYPES[model.dtype]}
    kernels = ptoc.compile(
        Path(__file__).with_name("layers.pto"), target=target, device=device, defines=defines
    )
    norm, mlp = ptoc.torch.op(kernels["norm"]), ptoc.torch.op(kernels["mlp"])

    def as_norm(layer: Any) -> Any:
        return lambda x: norm(x.flatten(0, -2), layer.weight, layer.variance_epsilon).view_as(x)

    def as_mlp(layer: Any) -> Any:
        return lambda x: mlp(
            x.flatten(0, -2), layer.gate_proj.weight, layer.up_proj.weight, layer.down_proj.weight
        ).view_as(x)

    replacements = {"LlamaRMSNorm": as_norm, "LlamaMLP": as_mlp}
    layers = [layer for layer in model.modules() if type(layer).__name__ in replacements]
    for layer in layers:
        layer.forward = replacements[type(layer).__name__](layer)
    return len(layers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="The sky is blue because")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--tokens", type=int, default=32)
    parser.add_argument("--target", choices=["host", "a2a3", "a5"], default="host")
    options = parser.parse_args()

    tokenizer = transformers.AutoTokenizer.from_pretrained(options.model)
    model = transformers.AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    prompt = tokenizer(options.prompt, return_tensors="pt")

    def generate() -> Any:
        return model.generate(**prompt, max_new_tokens=options.tokens, do_sample=False)[0].tolist()

    original = generate()
    print(f"Replaced {replace_layers(model, options.target)} modules.")
    replaced = generate()
    print(tokenizer.decode(replaced))
    if replaced != original:
        sys.exit(f"The tokens differ. The original model wrote:\n{tokenizer.decode(original)}")
    print(f"All {len(original)} tokens are those of the original model.")


if __name__ == "__main__":
    main()
