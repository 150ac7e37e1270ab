add_executable(bench-calibration EXCLUDE_FROM_ALL Calibration.cpp)
ptoc_configure(bench-calibration)
target_link_libraries(bench-calibration PRIVATE ptocSimulator)
