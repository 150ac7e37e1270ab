ptoc_add_library(Frontend ptocIR)
ptoc_embed(ptocFrontend preludeText prelude.pto)
