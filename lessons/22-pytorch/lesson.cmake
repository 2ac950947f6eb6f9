add_lesson()

find_program(PYTHON3 python3)
if(GPU_FOUND AND PYTHON3)
  # Without PyTorch each script says what to install and exits 77, which CTest shows as a skip.
  foreach(script test_operators train)
    add_test(NAME ${LESSON}.gpu.${script} COMMAND "${PYTHON3}" -B "${LESSON_DIR}/${script}.py")
    set_tests_properties(${LESSON}.gpu.${script} PROPERTIES LABELS gpu SKIP_RETURN_CODE 77
                         RESOURCE_LOCK gpu)
  endforeach()
else()
  add_skipped_test(operators "The PyTorch operators need a GPU, and: pip install torch ninja")
endif()
