# The simulator's core, driven with PTX directly.
add_executable(simulator-core-tests
  bookkeeping_test.cpp order_test.cpp parser_test.cpp race_test.cpp scheduling_test.cpp
  short_cut_test.cpp
  whole_request_test.cpp fuzz_parser.cpp)
target_link_libraries(simulator-core-tests PRIVATE cudasim_core GTest::gtest_main)
target_compile_options(simulator-core-tests PRIVATE -O0)
set_target_properties(simulator-core-tests PROPERTIES UNITY_BUILD ON)
add_test(NAME simulator.core COMMAND simulator-core-tests)
set_tests_properties(simulator.core PROPERTIES
  LABELS sim ENVIRONMENT "CUDASIM_CORES=4;CUDASIM_SMS=2;CUDASIM_LIMIT=1e6")
