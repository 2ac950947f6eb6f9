# The benchmark's times are not tested, but it must go on building and running.
file(GLOB sources CONFIGURE_DEPENDS *.cu)
add_test(NAME simulator.cliffs.runs CONFIGURATIONS Course
         COMMAND "${EXPECT_RUN}" 0 "doubles +\\| +[0-9]+"
                 "${PROJECT_SOURCE_DIR}/scripts/run" --sim ${sources} -- doubles)
set_tests_properties(simulator.cliffs.runs PROPERTIES LABELS course
                     ENVIRONMENT "CUDA_LESSONS_BUILD=${CMAKE_BINARY_DIR}")
