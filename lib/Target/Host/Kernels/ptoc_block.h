// What every block starts with.
#pragma once

#include "ptoc_dots.h"
#include "ptoc_functions.h"
#include "ptoc_groups.h"
#include "ptoc_sort.h"

// These passes take a fifth of GCC's time, and find little in a block's straight loops over vectors. The
// routines above do gain from them. The second line repeats the options that results depend on.
#ifndef __clang__
#pragma GCC optimize("no-thread-jumps", "no-tree-bit-ccp", "no-ipa-modref", "no-rerun-cse-after-loop")
#pragma GCC optimize("wrapv", "no-strict-aliasing", "fp-contract=off")
#endif
