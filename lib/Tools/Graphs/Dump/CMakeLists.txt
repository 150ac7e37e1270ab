ptoc_add_library(Dump ptocAscend)
