ptoc_add_library(Driver ptocInterpreter ptocPasses ptocTarget ptocLaunch $<TARGET_NAME_IF_EXISTS:ptocFrontend>
                 $<TARGET_NAME_IF_EXISTS:ptocAscend> $<TARGET_NAME_IF_EXISTS:ptocHost>)
ptoc_embed(ptocDriver launcherStub ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ptoc-launcher)
add_dependencies(ptocDriver ptoc-launcher)

# Parts are linked as soon as they are defined; Unavailable.cpp refuses the others.
file(GLOB parts CONFIGURE_DEPENDS ../Frontend/*.cpp ../Passes/*.cpp ../Target/Ascend/*.cpp ../Target/Host/*.cpp)
foreach(part IN LISTS parts)
  file(STRINGS ${part} lines REGEX "^[a-zA-Z].*[ :](compileText|explain|standardPipeline|create[A-Za-z]+Backend)\\(")
  if(lines MATCHES "(compileText|explain|standardPipeline|create[A-Za-z]+Backend)\\(")
    set_property(SOURCE Unavailable.cpp Targets.cpp APPEND PROPERTY COMPILE_DEFINITIONS HAS_${CMAKE_MATCH_1})
  endif()
endforeach()
