"""Every operation of the language in every element type, with its meaning in NumPy."""

from operations import (
    aliases,
    convolutions,
    functions,
    random_numbers,
    rearranging,
    statistics,
    conversions,
    elementwise,
    indexing,
    layout,
    reductions,
    scalars,
    slices,
    statements,
)
from tensors import STORAGE

FAMILIES = [
    elementwise.elementwise,
    elementwise.broadcasts,
    scalars.scalars,
    conversions.casts,
    reductions.reductions,
    reductions.products,
    reductions.composites,
    layout.layout,
    slices.slices,
    aliases.aliases,
    indexing.indexing,
    statements.statements,
    functions.functions,
    statistics.statistics,
    rearranging.rearranging,
    rearranging.updates,
    random_numbers.random_numbers,
    convolutions.convolutions,
]

SUITES = {
    (family.__name__, dtype): suite for family in FAMILIES for dtype in STORAGE if (suite := family(dtype))
}
