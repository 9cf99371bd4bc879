# A project of its own, against an installed hashweave:
#   cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build/examples
cmake_minimum_required(VERSION 4.4)
project(hashweave_examples LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(hashweave REQUIRED)

add_executable(send_file send_file.cpp)
target_link_libraries(send_file PRIVATE hashweave::hashweave)

if(hashweave_HAS_CUDA)
  set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING "The GPUs to compile for")
  enable_language(CUDA)
  add_executable(own_kernel own_kernel.cu)
  target_link_libraries(own_kernel PRIVATE hashweave::hashweave)
endif()
