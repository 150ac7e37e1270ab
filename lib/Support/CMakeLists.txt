ptoc_add_library(Support)
