# The time model. Its error against real cards is in docs/estimate.md.
find_program(PYTHON3 python3)
if(NOT PYTHON3)
  add_skipped_test(simulator.estimate "Install Python 3 to run this")
  return()
endif()

add_simulated_program(sim-estimate-scenes scenes.cu)
add_simulated_program(sim-estimate-scenes-turing scenes.cu ARCHITECTURE 75)
add_simulated_program(sim-estimate-children children.cu RDC)
add_test(NAME simulator.estimate
         COMMAND python3 "${CMAKE_CURRENT_SOURCE_DIR}/estimate_test.py"
                 $<TARGET_FILE:sim-estimate-scenes> $<TARGET_FILE:sim-estimate-scenes-turing>
                 $<TARGET_FILE:sim-estimate-children> $<TARGET_FILE:sim-29-language-model>)
add_test(NAME simulator.estimate.applications CONFIGURATIONS Course
         COMMAND "${PROJECT_SOURCE_DIR}/scripts/estimate-error" check)
set_tests_properties(simulator.estimate PROPERTIES LABELS sim)
set_tests_properties(simulator.estimate.applications PROPERTIES LABELS course
                     ENVIRONMENT "CUDA_LESSONS_BUILD=${CMAKE_BINARY_DIR}")
