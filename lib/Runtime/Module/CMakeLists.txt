ptoc_add_library(Module ptocSupport nlohmann_json::nlohmann_json)
