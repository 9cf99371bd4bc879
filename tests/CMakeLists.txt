find_package(GTest REQUIRED)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS host/*.cpp include/*.cpp)
add_executable(hashweave-tests ${test_sources})
target_include_directories(hashweave-tests PRIVATE host)
target_link_libraries(hashweave-tests PRIVATE hashweave hashweave_internals GTest::gtest_main)
hashweave_compile_together(hashweave-tests)
# The tests' own code is quicker to compile than to optimise. A model passes wide vectors only within its own file.
target_compile_options(hashweave-tests PRIVATE -O1)
set_source_files_properties(host/cpu/ifma_model.cpp host/cpu/vnni_model.cpp PROPERTIES COMPILE_OPTIONS "-O2;-Wno-psabi")

# The shards let `ctest --parallel` use several cores.
foreach(shard RANGE 7)
  add_test(NAME hashweave-tests-${shard} COMMAND hashweave-tests --gtest_brief=1)
  set_tests_properties(hashweave-tests-${shard} PROPERTIES
    TIMEOUT 900 ENVIRONMENT "GTEST_TOTAL_SHARDS=8;GTEST_SHARD_INDEX=${shard}")
endforeach()
