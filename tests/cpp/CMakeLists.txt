find_package(GTest REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(hashweave-tests ${test_sources})
target_link_libraries(hashweave-tests PRIVATE hashweave hashweave_internals GTest::gtest_main)
# The tests' own code is quicker to compile than to optimise. The model passes 64-byte vectors only within its own file.
target_compile_options(hashweave-tests PRIVATE -O1)
set_source_files_properties(ifma_model.cpp PROPERTIES COMPILE_OPTIONS "-O2;-Wno-psabi")

add_test(NAME hashweave-tests COMMAND hashweave-tests --gtest_brief=1)
set_tests_properties(hashweave-tests PROPERTIES TIMEOUT 900)
