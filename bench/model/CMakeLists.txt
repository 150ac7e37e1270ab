add_executable(bench-calibration Calibration.cpp)
ptoc_configure(bench-calibration)
target_link_libraries(bench-calibration PRIVATE ptocSimulator)
