ptoc_add_library(Launch ptocRuntime CLI11::CLI11 nlohmann_json::nlohmann_json)
