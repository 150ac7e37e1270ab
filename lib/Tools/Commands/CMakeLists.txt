ptoc_add_library(Commands ptocBisect ptocVerify ptocDraw)
ptoc_embed(ptocCommands launcherStub ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ptoc-launcher)
add_dependencies(ptocCommands ptoc-launcher)
