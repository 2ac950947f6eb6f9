find_package(Threads REQUIRED)
add_lesson(SOURCES checkpoint.cpp LIBRARIES nlohmann_json::nlohmann_json Threads::Threads)

add_lesson_test(bad-shape SIM ARGS --heads 5 EXIT 2 MATCHES "multiple of the kv heads")
add_lesson_test(bad-temperature SIM ARGS --temperature nan EXIT 2 MATCHES "from 0 to 100")

set(tests "${PROJECT_SOURCE_DIR}/tests/chat")
find_program(PYTHON3 python3)
if(PYTHON3)
  add_test(NAME ${LESSON}.sim.checkpoints
           COMMAND "${PYTHON3}" -B "${tests}/checkpoint_test.py" $<TARGET_FILE:sim-${LESSON}>)
  set_tests_properties(${LESSON}.sim.checkpoints PROPERTIES LABELS sim)
  foreach(mode IN LISTS TEST_MODES)
    add_test(NAME ${LESSON}.${mode}.serving
             COMMAND "${PYTHON3}" -B "${tests}/serve_test.py" $<TARGET_FILE:${mode}-${LESSON}> ${mode})
    set_tests_properties(${LESSON}.${mode}.serving PROPERTIES LABELS ${mode})
  endforeach()
else()
  add_skipped_test(checkpoints "Install Python 3 to run this")
endif()

# This fetches PyTorch and a real model: scripts/test -C Download -L download
add_test(NAME ${LESSON}.sim.transformers CONFIGURATIONS Download
         COMMAND "${tests}/with-pytorch" "${tests}/transformers_test.py")
set_tests_properties(${LESSON}.sim.transformers PROPERTIES LABELS download TIMEOUT 1800
                     ENVIRONMENT "CUDA_LESSONS_BUILD=${CMAKE_BINARY_DIR}")
