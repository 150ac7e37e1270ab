ptoc_add_library(Ascend ptocPasses ptocTarget ptocAscendIsa ptocAscendEmit)
file(GLOB parts CONFIGURE_DEPENDS Legalize/*.cpp Mixed/*.cpp Select/*.cpp Sync/*.cpp Check/*.cpp)
target_sources(ptocAscend PRIVATE ${parts})
