ptoc_add_library(Interpreter ptocIR ptocModule)
