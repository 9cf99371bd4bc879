cmake_minimum_required(VERSION 3.28)
project(hashweave VERSION 0.1.0 LANGUAGES CXX)

set(HASHWEAVE_CUDA AUTO CACHE STRING "Build the CUDA backend: AUTO (if nvcc is found), ON or OFF")
option(HASHWEAVE_TESTS "Build the C++ tests and the benchmark program" OFF)
option(HASHWEAVE_PYTHON "Build the Python extension" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>")

include(cmake/Cuda.cmake)
include(cmake/EmbedGroups.cmake)
find_package(Threads REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_path(GMP_INCLUDE_DIR gmpxx.h REQUIRED)
find_library(GMP_LIBRARY gmp REQUIRED)

# What code inside the project needs beyond the public headers.
add_library(hashweave_internals INTERFACE)
target_include_directories(hashweave_internals INTERFACE host .)
target_include_directories(hashweave_internals SYSTEM INTERFACE "${GMP_INCLUDE_DIR}")
target_link_libraries(hashweave_internals INTERFACE "${GMP_LIBRARY}")

hashweave_embed_groups("${PROJECT_BINARY_DIR}/named_groups.cpp" modp3072 modp2048 modp1024)
file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS host/*.cpp)
list(FILTER host_sources EXCLUDE REGEX "/kernels_(avx2|ifma)\\.cpp$")
add_library(hashweave ${host_sources} "${PROJECT_BINARY_DIR}/named_groups.cpp")
add_library(hashweave::hashweave ALIAS hashweave)
target_compile_features(hashweave PUBLIC cxx_std_20)
target_include_directories(hashweave PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_link_libraries(hashweave PRIVATE
  "$<BUILD_INTERFACE:hashweave_internals>" "${GMP_LIBRARY}" OpenSSL::Crypto Threads::Threads)

# The kernels rely on loops of constant length being unrolled completely.
set(HASHWEAVE_KERNEL_OPTIONS -O3)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  list(APPEND HASHWEAVE_KERNEL_OPTIONS --param=max-completely-peel-times=32 --param=max-completely-peeled-insns=4000
       -fno-tree-vectorize -fno-tree-reassoc)
endif()
set_source_files_properties(host/cpu/kernels_portable.cpp PROPERTIES COMPILE_OPTIONS "${HASHWEAVE_KERNEL_OPTIONS}")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_sources(hashweave PRIVATE host/cpu/kernels_avx2.cpp host/cpu/kernels_ifma.cpp)
  set_source_files_properties(host/cpu/kernels_avx2.cpp PROPERTIES COMPILE_OPTIONS "${HASHWEAVE_KERNEL_OPTIONS};-mavx2")
  set_source_files_properties(host/cpu/kernels_ifma.cpp PROPERTIES
    COMPILE_OPTIONS "${HASHWEAVE_KERNEL_OPTIONS};-mavx512ifma;-mavx512vl;-mavx512dq")
endif()

if(HASHWEAVE_HAS_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cu cuda/*.cpp)
  list(FILTER cuda_sources EXCLUDE REGEX "/absent\\.cpp$")
  target_sources(hashweave PRIVATE ${cuda_sources})
  set_target_properties(hashweave PROPERTIES CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON)
  target_link_libraries(hashweave PRIVATE ${HASHWEAVE_CUDA_RUNTIME})
else()
  target_sources(hashweave PRIVATE cuda/absent.cpp)
endif()

include(cmake/Install.cmake)

if(HASHWEAVE_TESTS OR HASHWEAVE_PYTHON)
  add_subdirectory(bench)
endif()
if(HASHWEAVE_PYTHON)
  add_subdirectory(python)
endif()
if(HASHWEAVE_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
