cmake_minimum_required(VERSION 3.21)
project(example C CXX)

include(CheckCSourceRuns)
check_c_source_runs("int main(void) { return 0; }" PROBE_RUNS)
if(NOT PROBE_RUNS)
  message(FATAL_ERROR "the probe failed")
endif()

add_library(hot SHARED hot.c)
target_precompile_headers(hot PRIVATE <time.h>)
add_executable(app main.c)
target_link_libraries(app hot)
install(TARGETS app hot LIBRARY DESTINATION lib)
