add_library(hashweave_benchmark STATIC benchmark.cpp coding_workloads.cpp number_workloads.cpp)
target_link_libraries(hashweave_benchmark PUBLIC hashweave PRIVATE hashweave_internals)
target_include_directories(hashweave_benchmark PUBLIC ..)

if(HASHWEAVE_TESTS)
  add_executable(hashweave-bench main.cpp)
  target_link_libraries(hashweave-bench PRIVATE hashweave_benchmark)
endif()
