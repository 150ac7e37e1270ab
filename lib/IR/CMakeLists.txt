ptoc_add_library(IR ptocSupport LLVM::Support)
