# scripts/run, as a user would call it, with this build folder.
foreach(case targets bad-usage odd-paths cache several-sources rebuild-message card relocatable
        copied-lesson)
  add_test(NAME scripts.run.${case}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run-test" "${PROJECT_SOURCE_DIR}" ${case})
  set_tests_properties(scripts.run.${case} PROPERTIES LABELS scripts
                       ENVIRONMENT "CUDA_LESSONS_BUILD=${CMAKE_BINARY_DIR}")
endforeach()

# scripts/sim, on projects in the styles that courses hand out.
function(add_sim_test case label)
  add_test(NAME scripts.sim.${case} ${ARGN}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/sim-test" "${PROJECT_SOURCE_DIR}" ${case})
  set_tests_properties(scripts.sim.${case} PROPERTIES LABELS ${label}
                       ENVIRONMENT "CUDA_LESSONS_BUILD=${CMAKE_BINARY_DIR}")
endfunction()
foreach(case shell make toolkit-path closed-libraries)
  add_sim_test(${case} scripts)
endforeach()
foreach(case cmake find-cuda lesson-line nvcc-flags gpu-tools built-for-gpu)
  add_sim_test(${case} course CONFIGURATIONS Course)
endforeach()

foreach(case old-nvcc gcc-too-new gcc-too-old no-googlemock card-newer-than-toolkit two-cards)
  add_test(NAME scripts.setup.${case}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/setup-test" "${PROJECT_SOURCE_DIR}" ${case})
  set_tests_properties(scripts.setup.${case} PROPERTIES LABELS scripts
                       ENVIRONMENT "CUDA_LESSONS_BUILD=${CMAKE_BINARY_DIR}")
endforeach()

find_program(PYTHON3 python3)
if(PYTHON3)
  add_test(NAME scripts.pages COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/pages_test.py")
  add_test(NAME scripts.headlines COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/headlines_test.py")
  set_tests_properties(scripts.pages scripts.headlines PROPERTIES LABELS scripts)
else()
  add_skipped_test(scripts.headlines "Install Python 3 to run this")
  add_skipped_test(scripts.pages "Install Python 3 to run this")
endif()
