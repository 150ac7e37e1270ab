ptoc_add_library(Target ptocIR ptocModule)
