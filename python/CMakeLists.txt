find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 3.1 CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
pybind11_add_module(_native NO_EXTRAS ${binding_sources})
target_link_libraries(_native PRIVATE hashweave hashweave_benchmark hashweave_internals)
hashweave_compile_together(_native)
target_compile_definitions(_native PRIVATE HASHWEAVE_VERSION="${PROJECT_VERSION}")
target_compile_options(_native PRIVATE -O1)
# Keeps the static CUDA runtime's symbols from meeting another library's copy.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
install(TARGETS _native LIBRARY DESTINATION hashweave COMPONENT python)
