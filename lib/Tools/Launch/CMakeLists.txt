ptoc_add_library(Launch ptocRuntime ptocProfile ptocAscendBuild CLI11::CLI11 nlohmann_json::nlohmann_json)
