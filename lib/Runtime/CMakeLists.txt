ptoc_add_library(Runtime ptocModule)
