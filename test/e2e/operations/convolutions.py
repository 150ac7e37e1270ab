"""Convolutions, against sums over the taps of the filter."""

from functools import partial

import numpy as np

from matching import same_value
from operations import values
from operations.suite import Input, Suite


def convolved(x, weight, strides, paddings, dilations, groups=1):
    x = np.pad(x.astype(float), [(0, 0), (0, 0), *np.reshape(paddings, (-1, 2))])
    reach = (np.array(weight.shape[2:]) - 1) * dilations + 1
    sizes = np.maximum((x.shape[2:] - reach) // strides + 1, 0)
    result = np.zeros((len(x), len(weight), *sizes))
    channels = weight.shape[1]
    for out, channel, *tap in np.ndindex(weight.shape):
        source = x[:, out // (len(weight) // groups) * channels + channel]
        result[:, out] += (
            weight[(out, channel, *tap)] * source[(..., *taps_at(tap, dilations, sizes, strides))]
        )
    return result


def transposed(x, weight, strides, paddings, dilations, groups=1, extra=0):
    reach = (np.array(weight.shape[2:]) - 1) * dilations + 1
    sizes = (np.array(x.shape[2:]) - 1) * strides + reach + extra
    outs = weight.shape[1]
    result = np.zeros((len(x), outs * groups, *sizes))
    for channel, out, *tap in np.ndindex(weight.shape):
        target = result[:, channel // (len(weight) // groups) * outs + out]
        target[(..., *taps_at(tap, dilations, x.shape[2:], strides))] += (
            float(weight[(channel, out, *tap)]) * x[:, channel]
        )
    kept = zip(paddings[::2], np.maximum(sizes - paddings[1::2], 0), strict=True)
    return result[(..., *(slice(*ends) for ends in kept))]


def taps_at(tap, dilations, sizes, strides):
    return [slice(t * d, t * d + n * s, s) for t, d, n, s in zip(tap, dilations, sizes, strides, strict=True)]


def convolutions(dtype):
    if dtype not in ("f32", "f16", "bf16", "i8"):
        return None
    shapes = {"line": "B 6 C", "image": "B 4 R C", "volume": "2 2 B 5 C", "w1": "4 3 3", "w2": "6 4 3 2"}
    shapes |= {
        "w3": "3 2 2 3 1",
        "doubling": "8 1 3 3",
        "point": "5 4 1 1",
        "up": "4 3 3 4",
        "back": "6 2 5",
    }
    shapes |= {"depthwise": "6 1 4", "slabs": "R 2 K", "right": "2 K 3"}
    suite = Suite({name: Input(dtype, dims, values.summable) for name, dims in shapes.items()})
    wide = "i32" if dtype == "i8" else "f32"
    suite.inputs["bias"] = Input(wide, "6", lambda rng, dtype, shape, _: rng.integers(-9, 9, shape))
    add = partial(suite.add, dtype=wide, match=same_value)
    add(
        f"conv(line, w1, {dtype}, [1], [4, 0], [2], groups=2)",
        dtype=dtype,
        meaning=lambda line, w1: convolved(line, w1, [1], [4, 0], [2], 2).astype(
            np.int64 if dtype == "i8" else float
        ),
        dims="B 4 C",
    )
    add(
        f"conv(image, w2, {wide}, [2, 3], [1, 2, 0, 3], [1, 2], bias=bias)",
        meaning=lambda image, w2, bias: (
            convolved(image, w2, [2, 3], [1, 2, 0, 3], [1, 2]) + bias[:, None, None]
        ),
        dims="B 6 R//2+1 C//3+1",
    )
    add(
        f"conv(image, doubling, {wide}, [1, 1], [1, 1, 1, 1], [1, 1], groups=4)",
        meaning=lambda image, doubling: convolved(image, doubling, [1, 1], [1] * 4, [1, 1], 4),
        dims="B 8 R C",
    )
    add(
        f"conv(image, point, {wide}, [1, 2], [0, 0, 0, 0], [1, 1])",
        meaning=lambda image, point: convolved(image, point, [1, 2], [0] * 4, [1, 1]),
        dims="B 5 R (C+1)//2",
    )
    add(
        f"conv(volume, w3, {wide}, [1, 2, 1], [1, 0, 0, 0, 0, 0], [1, 1, 1])",
        meaning=lambda volume, w3: convolved(volume, w3, [1, 2, 1], [1, 0, 0, 0, 0, 0], [1, 1, 1]),
        dims="2 3 B 2 C",
    )
    add(
        f"conv(image, up, {wide}, [2, 2], [1, 1, 1, 1], [1, 1], 2, true, [1, 0], bias)",
        meaning=lambda image, up, bias: (
            transposed(image, up, [2, 2], [1] * 4, [1, 1], 2, [1, 0]) + bias[:, None, None]
        ),
        dims="B 6 2*R 2*C",
    )
    add(
        f"conv(line, back, {wide}, [3], [6, 0], [2], transposed=true)",
        meaning=lambda line, back: transposed(line, back, [3], [6, 0], [2]),
        dims="B 2 3*C",
    )
    add(
        f"transposed_batchmatmul(slabs, right, {wide})",
        meaning=lambda slabs, right: np.einsum("mbk,bkn->mbn", slabs.astype(float), right),
        dims="R 2 3",
    )
    add(
        f"conv(line, depthwise, {wide}, [2], [6, 0], [2], 6, bias=bias)",
        meaning=lambda line, depthwise, bias: convolved(line, depthwise, [2], [6, 0], [2], 6) + bias[:, None],
        dims="B 6 (C+1)//2",
    )
    return suite
