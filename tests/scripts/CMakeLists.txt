# scripts/run, as a user would call it, with this build folder.
foreach(case targets bad-usage odd-paths cache relocatable copied-lesson)
  add_test(NAME scripts.run.${case}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run-test" "${PROJECT_SOURCE_DIR}" ${case})
  set_tests_properties(scripts.run.${case} PROPERTIES LABELS scripts
                       ENVIRONMENT "CUDA_LESSONS_BUILD=${CMAKE_BINARY_DIR}")
endforeach()
