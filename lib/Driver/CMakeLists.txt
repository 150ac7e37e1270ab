ptoc_add_library(Driver ptocFrontend ptocInterpreter ptocPasses ptocAscend ptocHost ptocLaunch ptocBisect ptocDraw)
ptoc_embed(ptocDriver launcherStub ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ptoc-launcher)
add_dependencies(ptocDriver ptoc-launcher)
