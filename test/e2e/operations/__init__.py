"""Every operation of the language in every element type, with its meaning in NumPy."""

from operations import (
    aliases,
    conversions,
    convolutions,
    elementwise,
    functions,
    indexing,
    layout,
    random_numbers,
    rearranging,
    reductions,
    scalars,
    slices,
    statements,
    statistics,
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
