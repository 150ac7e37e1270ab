ptoc_add_library(Bisect ptocSupport LLVM::Support)
