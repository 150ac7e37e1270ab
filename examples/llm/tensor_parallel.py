"""Cuts a Llama-style model among ranks, for a Decoder that is given a communicator."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from decoder import Array

DIVIDED = ("num_attention_heads", "num_key_value_heads", "intermediate_size")
# A rank computes some output features of the first kind of matrix, and feeds those alone to the second.
BY_OUTPUTS = ("q_proj", "k_proj", "v_proj", "gate_proj", "up_proj")
BY_INPUTS = ("o_proj", "down_proj")


def shard(
    config: Mapping[str, Any], tensors: Mapping[str, Array], rank: int, world_size: int
) -> tuple[dict[str, Any], dict[str, Array]]:
    """A narrower model, with this rank's heads and inner features. The embedding and the head stay whole."""
    for key in DIVIDED:
        if config[key] % world_size:
            raise ValueError(f"{world_size} ranks cannot share {key} = {config[key]} evenly")

    def part_of(name: str, tensor: Array) -> Array:
        matrix = name.split(".")[-2]
        if matrix not in (*BY_OUTPUTS, *BY_INPUTS):
            return tensor
        if tensor.itemsize == 1:
            raise ValueError(f"{name} is quantised, and only floats can be shared among ranks")
        return np.split(tensor, world_size, axis=int(matrix in BY_INPUTS))[rank]

    narrower = dict(config) | {key: config[key] // world_size for key in DIVIDED}
    return narrower, {name: part_of(name, tensor) for name, tensor in tensors.items()}
