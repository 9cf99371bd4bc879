# A project of its own: ns-3 is under the GPL, so this program and hashweave never link each other.
cmake_minimum_required(VERSION 4.4)
project(manet LANGUAGES CXX)

add_executable(manet main.cpp node.cpp)
target_compile_features(manet PRIVATE cxx_std_23)
target_compile_options(manet PRIVATE -Wall -Wextra)

# Debian's ns3Config.cmake names files of packages that libns3-dev does not install, so each part is found by itself.
find_path(NS3_INCLUDE_DIR ns3/wifi-helper.h)
if(NOT NS3_INCLUDE_DIR)
  message(FATAL_ERROR "the wireless study needs ns-3: apt install libns3-dev")
endif()
target_include_directories(manet SYSTEM PRIVATE ${NS3_INCLUDE_DIR})
foreach(part core network mobility propagation wifi)
  find_library(NS3_${part} ns3-${part} REQUIRED)
  target_link_libraries(manet PRIVATE ${NS3_${part}})
endforeach()
