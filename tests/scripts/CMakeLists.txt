# scripts/run, as a user would call it, with this build folder.
foreach(case targets bad-usage odd-paths cache relocatable copied-lesson)
  add_test(NAME scripts.run.${case}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run-test" "${PROJECT_SOURCE_DIR}" ${case})
  set_tests_properties(scripts.run.${case} PROPERTIES LABELS scripts
                       ENVIRONMENT "CUDA_LESSONS_BUILD=${CMAKE_BINARY_DIR}")
endforeach()

find_program(PYTHON3 python3)
if(PYTHON3)
  add_test(NAME scripts.pages COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/pages_test.py")
  set_tests_properties(scripts.pages PROPERTIES LABELS scripts)
else()
  add_skipped_test(scripts.pages "Install Python 3 to run this")
endif()
