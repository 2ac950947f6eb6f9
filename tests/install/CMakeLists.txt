# An installed copy, as someone with no checkout would use it.
foreach(case archive find-package)
  add_test(NAME install.${case} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/install-test"
                                        "${PROJECT_SOURCE_DIR}" "${CMAKE_BINARY_DIR}" ${case})
  set_tests_properties(install.${case} PROPERTIES LABELS install ENVIRONMENT_MODIFICATION
    "CUDACXX=set:${CMAKE_CUDA_COMPILER};CXX=set:${CMAKE_CXX_COMPILER};CMAKE_GENERATOR=set:${CMAKE_GENERATOR}")
endforeach()
