# A C++ project that takes hashweave by add_subdirectory. Each public header is included alone, in two source files.
cmake_minimum_required(VERSION 4.4)
project(hashweave_consumer LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

get_filename_component(root ../.. ABSOLUTE)
add_subdirectory("${root}" hashweave)

add_executable(consumer "${root}/examples/send_file.cpp")
if(PREBUILT_LIBRARY)
  # This build's CUDA layer comes before the library, so the linker takes no CUDA code from that.
  find_package(OpenSSL REQUIRED COMPONENTS Crypto)
  target_link_libraries(consumer PRIVATE $<COMPILE_ONLY:hashweave::hashweave> $<TARGET_OBJECTS:hashweave_cuda>
    "${PREBUILT_LIBRARY}" "${GMP_LIBRARY}" OpenSSL::Crypto)
  add_dependencies(consumer hashweave_cuda)
else()
  target_link_libraries(consumer PRIVATE hashweave::hashweave)
endif()
file(GLOB_RECURSE headers RELATIVE "${root}/include" "${root}/include/*.hpp")
foreach(header IN LISTS headers)
  foreach(copy 1 2)
    string(MAKE_C_IDENTIFIER "${header}${copy}" name)
    file(CONFIGURE OUTPUT "${name}.cpp" CONTENT "#include <${header}>\n")
    target_sources(consumer PRIVATE "${PROJECT_BINARY_DIR}/${name}.cpp")
  endforeach()
endforeach()
