add_lesson(RDC)

# Of Compute Sanitizer's tools, only memcheck follows a launch from the device.
foreach(tool racecheck initcheck synccheck)
  if(TEST ${LESSON}.gpu.${tool})
    set_tests_properties(${LESSON}.gpu.${tool} PROPERTIES
                         SKIP_REGULAR_EXPRESSION "not supported by the selected tool")
  endif()
endforeach()
