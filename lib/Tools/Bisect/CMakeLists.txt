ptoc_add_library(Bisect ptocVerify)
