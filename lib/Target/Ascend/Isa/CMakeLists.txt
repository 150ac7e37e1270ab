ptoc_add_library(AscendIsa ptocModule nlohmann_json::nlohmann_json)
