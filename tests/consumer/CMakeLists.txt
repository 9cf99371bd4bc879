# A C++ project that takes hashweave by add_subdirectory. Each public header is included alone, in two source files.
cmake_minimum_required(VERSION 4.4)
project(hashweave_consumer LANGUAGES CXX)

get_filename_component(root ../.. ABSOLUTE)
add_subdirectory("${root}" hashweave)

add_executable(consumer "${root}/examples/send_file.cpp")
target_link_libraries(consumer PRIVATE hashweave::hashweave)
file(GLOB_RECURSE headers RELATIVE "${root}/include" "${root}/include/*.hpp")
foreach(header IN LISTS headers)
  foreach(copy 1 2)
    string(MAKE_C_IDENTIFIER "${header}${copy}" name)
    file(CONFIGURE OUTPUT "${name}.cpp" CONTENT "#include <${header}>\n")
    target_sources(consumer PRIVATE "${PROJECT_BINARY_DIR}/${name}.cpp")
  endforeach()
endforeach()
