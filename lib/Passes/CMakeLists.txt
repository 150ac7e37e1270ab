ptoc_add_library(Passes ptocIR)
