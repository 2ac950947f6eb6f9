# add_script_test(run|sim|setup CASE LABEL [CONFIGURATIONS NAME])
function(add_script_test script case label)
  set(test scripts.${script}.${case})
  if(SANITIZE AND NOT script STREQUAL setup)
    add_skipped_test(${test} "a user's program lacks the runtime that a sanitized simulator needs")
    return()
  endif()
  add_test(NAME ${test} ${ARGN}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/${script}-test" "${PROJECT_SOURCE_DIR}" ${case})
  set_tests_properties(${test} PROPERTIES LABELS ${label}
                       ENVIRONMENT "CUDA_LESSONS_BUILD=${CMAKE_BINARY_DIR}")
endfunction()

# scripts/run, as a user would call it, with this build folder.
foreach(case targets bad-usage odd-paths cache several-sources rebuild-message card relocatable
        copied-lesson)
  add_script_test(run ${case} scripts)
endforeach()

# scripts/sim, on projects in the styles that courses hand out.
foreach(case shell make toolkit-path closed-libraries)
  add_script_test(sim ${case} scripts)
endforeach()
foreach(case cmake find-cuda lesson-line nvcc-flags gpu-tools built-for-gpu)
  add_script_test(sim ${case} course CONFIGURATIONS Course)
endforeach()

foreach(case old-nvcc gcc-too-new gcc-too-old no-compiler no-googlemock card-newer-than-toolkit
        two-cards)
  add_script_test(setup ${case} scripts)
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
