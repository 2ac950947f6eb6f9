# A test for each MISTAKE(name) in each file. See mistake.cuh.
function(add_mistakes group source)
  add_simulated_program(sim-mistakes-${group} "${source}" ${ARGN})
  target_include_directories(sim-mistakes-${group} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  if(GPU_FOUND)
    add_gpu_program(gpu-mistakes-${group} ${group}.cu ${ARGN})
  endif()

  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${group}.cu)
  file(READ ${group}.cu text)
  string(REGEX MATCHALL "MISTAKE\\([a-z_]+" names "${text}")
  list(TRANSFORM names REPLACE "MISTAKE\\(" "")
  foreach(name IN LISTS names)
    add_test(NAME mistake.sim.${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check-mistake"
             $<TARGET_FILE:sim-mistakes-${group}> "${source}" ${name})
    # The lower limit ends endless loops at once. A finding on the host is made in a signal handler,
    # which is safe there (see host_fault.cpp) although ThreadSanitizer cannot tell.
    set_tests_properties(mistake.sim.${name} PROPERTIES LABELS sim TIMEOUT 60
                         ENVIRONMENT CUDASIM_LIMIT=1e6
                         ENVIRONMENT_MODIFICATION "TSAN_OPTIONS=string_append: report_signal_unsafe=0")
    if(GPU_FOUND)
      add_test(NAME mistake.gpu.${name}-fixed COMMAND gpu-mistakes-${group} ${name} fixed)
      set_tests_properties(mistake.gpu.${name}-fixed PROPERTIES LABELS gpu RESOURCE_LOCK gpu)
    endif()
  endforeach()
endfunction()

foreach(group bounds pointers unwritten races waiting streams calls ordering values repeated)
  add_mistakes(${group} "${CMAKE_CURRENT_SOURCE_DIR}/${group}.cu")
endforeach()

# The report has these words, in this order.
function(expect_words group name)
  list(JOIN ARGN ".*" pattern)
  add_test(NAME mistake.sim.${name}-words
           COMMAND "${EXPECT_RUN}" 1 "${pattern}" $<TARGET_FILE:sim-mistakes-${group}> ${name})
  set_tests_properties(mistake.sim.${name}-words PROPERTIES LABELS sim TIMEOUT 60)
endfunction()

expect_words(calls inside_a_helper "wrappers.cuh:10: note: inside that call"
             "wrappers.cuh:6: note: inside that call" "calls.cu:10: note: called from here")
expect_words(calls called_twice "calls.cu:30: note: called from here" "calls.cu:21: note: block"
             "calls.cu:32: note: called from here")
expect_words(streams no_event "launch of add_to_all reads byte 0 of 256 bytes of device memory"
             "streams.cu:28: note: the other stream's copy is issued here")
expect_words(bounds far_past_shared "far outside the block's shared memory")
expect_words(pointers array_in_a_struct "write to .an array in span..8.,")
if(SANITIZE MATCHES thread)
  add_skipped_test(mistake.sim.host_free-words "ThreadSanitizer's free does not read where glibc's does")
else()
  expect_words(pointers host_free "release it with cudaFree")
endif()
expect_words(unwritten too_wide_a_format "printf's format .* number 1")
expect_words(values heap_runs_out "cudaLimitMallocHeapSize")
expect_words(values built_on_the_host "not constructed on the device")
expect_words(values pitch_as_elements "pitch")
expect_words(values deep_recursion "cudaLimitStackSize")

add_mistakes(limits "${CMAKE_CURRENT_SOURCE_DIR}/limits.cu" RDC)

set(awkward_path "${CMAKE_CURRENT_BINARY_DIR}/练习 é/debug_only.cu")
configure_file(debug_only.cu "${awkward_path}" COPYONLY)
add_mistakes(debug_only "${awkward_path}" DEBUG)
