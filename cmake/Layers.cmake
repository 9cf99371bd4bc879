# Each folder of the library is a target that can include only the folders that it names. Its include path holds one
# link, to the folder itself, so an include that goes against the layers does not compile.
#   usage: hashweave_layer(FOLDER [USES folder...] [EXCEPT regex | ONLY regex])
function(hashweave_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "EXCEPT;ONLY" USES)
  cmake_path(GET folder FILENAME name)
  set(include_path "${PROJECT_BINARY_DIR}/layers/${name}")
  file(MAKE_DIRECTORY "${include_path}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${include_path}/${name}" SYMBOLIC)

  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp" "${folder}/*.cu")
  if(layer_EXCEPT)
    list(FILTER sources EXCLUDE REGEX "${layer_EXCEPT}")
  elseif(layer_ONLY)
    list(FILTER sources INCLUDE REGEX "${layer_ONLY}")
  endif()
  add_library(hashweave_${name} OBJECT ${sources})
  target_include_directories(hashweave_${name} PUBLIC "${include_path}")
  list(TRANSFORM layer_USES PREPEND hashweave_)
  target_link_libraries(hashweave_${name} PUBLIC hashweave_dependencies ${layer_USES})
  hashweave_compile_together(hashweave_${name})
  target_sources(hashweave PRIVATE $<TARGET_OBJECTS:hashweave_${name}>)
endfunction()

# Most of a file's compile time goes to the headers that its neighbours include too, so a target's C++ files are
# compiled as one. Their private names must therefore differ.
function(hashweave_compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  get_target_property(kernels ${target} SOURCES)
  list(FILTER kernels INCLUDE REGEX "\\.cu$")
  set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
