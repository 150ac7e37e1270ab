ptoc_add_library(Faults ptocRuntime)
