# The harness is ordinary C++ that calls the CUDA runtime, so g++ compiles it against the simulator.
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(common-tests ${sources})
target_include_directories(common-tests PRIVATE "${PROJECT_SOURCE_DIR}")
target_include_directories(common-tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(common-tests PRIVATE -O0)
target_link_libraries(common-tests PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,lesson_flags>"
                      GTest::gtest_main GTest::gmock cudasim)
target_link_options(common-tests PRIVATE LINKER:--wrap=main)
gtest_discover_tests(common-tests TEST_PREFIX common. DISCOVERY_MODE PRE_TEST
                     PROPERTIES LABELS common)
