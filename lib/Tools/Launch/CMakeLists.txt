ptoc_add_library(Launch ptocRuntime ptocFaults ptocProfile ptocAscendBuild Zip::Reader CLI11::CLI11 nlohmann_json::nlohmann_json)
