# The stand-in for the CUDA runtime, and the reports that it writes.
include(../programs/recorded_program.cmake)

add_recorded_program(error_codes WARNS)
add_recorded_program(sticky_error)
add_recorded_program(graph_memory WARNS)
add_recorded_program(linked linked_part.cu RDC)

function(add_runtime_test name exit_code pattern)
  add_test(NAME runtime.sim.${name}
           COMMAND "${EXPECT_RUN}" ${exit_code} "${pattern}" env ${ARGN})
  set_tests_properties(runtime.sim.${name} PROPERTIES LABELS sim TIMEOUT 60)
endfunction()

add_simulated_program(sim-runtime-scenes scenes.cu)
function(add_scene name exit_code pattern)
  add_runtime_test(${name} ${exit_code} "${pattern}" ${ARGN} $<TARGET_FILE:sim-runtime-scenes> ${name})
endfunction()

add_scene(unsupported_call 1
          "scenes.cu:18: error: unsupported: cudaIpcGetMemHandle.*cudaErrorNotSupported")
add_scene(unread_launch_error 1 "scenes.cu:21: error: launch: this launch of greet never ran.*2000")
add_scene(read_launch_error 0 "^seen$")
add_scene(swapped_copy 0 "^[^:]*scenes.cu:30: warning: [^:]*InvalidValue: the destination[^:]*$")
add_scene(no_wait 0 "^simulator: warning: a kernel's printf[^:]*$")
add_scene(freed_without_a_wait 0 "^$")
add_scene(copies_out_nothing 0 "^[^:]*scenes.cu:[0-9]+: warning: this copies out an array that no[^:]*$")
add_scene(ordinary_crash 42 "^$")
add_scene(finding_then_success 1 "invalid-pointer.*launch: cudaSuccess, wait: cudaErrorIllegalAddress")
add_scene(full_memory 0 "^3145728 taken, then cudaErrorMemoryAllocation, then cudaSuccess$"
          CUDASIM_MEMORY=4194304)
add_scene(two_devices 0 "^1 2 5 cudaErrorPeerAccessAlreadyEnabled$" CUDASIM_DEVICES=2)
add_scene(no_peer_access 1 "scenes.cu:14: error: invalid-pointer" CUDASIM_DEVICES=2)
add_scene(totals 0 "^2 launches, 3 requests, 9 sectors$")
add_scene(static_destructor 0 "^kernel 2$")
add_scene(forked_child 0 "error: launch.*the child exits with 1$")

add_simulated_program(sim-runtime-dropped-errors dropped_errors.cu)
string(JOIN "[^:]*:" dropped "^" "10: warning:" " invalid device ordinal"
       "14: warning:" " there is no room" "15: warning:" " the size is -4"
       "22: warning:" " operation not permitted when stream is capturing.$")
add_runtime_test(dropped_errors 0 "${dropped}" $<TARGET_FILE:sim-runtime-dropped-errors>)

add_simulated_program(sim-runtime-graph-changes graph_changes.cu)
add_runtime_test(graph_changes 0 "^digraph.*fill.*host function.* -> .*calls 0 and 1, value 42, device 1$"
                 CUDASIM_DEVICES=2 $<TARGET_FILE:sim-runtime-graph-changes>)

# Host-side mistakes with their twins, and right programs. See host/cases.cuh.
find_program(PYTHON3 python3)
set(hidden_by_sanitizer "A sanitizer takes over the allocator and the faults that this needs")
foreach(group early_host unordered_work bad_calls good_calls busy_host pipelines own_flags)
  if(NOT PYTHON3)
    add_skipped_test(runtime.sim.${group} "Install Python 3 to run this")
    continue()
  elseif(SANITIZE AND NOT group MATCHES "good_calls|busy_host|own_flags")
    add_skipped_test(runtime.sim.${group} "${hidden_by_sanitizer}")
    continue()
  endif()
  add_simulated_program(sim-runtime-${group} host/${group}.cu)
  add_test(NAME runtime.sim.${group}
           COMMAND "${PYTHON3}" "${CMAKE_CURRENT_SOURCE_DIR}/host/check_cases.py"
                   $<TARGET_FILE:sim-runtime-${group}> "${CMAKE_CURRENT_SOURCE_DIR}/host/${group}.cu")
  set_tests_properties(runtime.sim.${group} PROPERTIES LABELS sim TIMEOUT 120)
  if(SANITIZE MATCHES thread)  # under which a kernel that spins takes fifty times as long
    set_tests_properties(runtime.sim.${group} PROPERTIES TIMEOUT 600 ENVIRONMENT SECONDS_FOR_A_CASE=300)
  endif()
endforeach()
if(PYTHON3)
  # Unoptimised, ptxas warns that it ignores the cap.
  target_compile_options(sim-runtime-own_flags PRIVATE --default-stream=per-thread -maxrregcount=48
                         -Xptxas=-w)
endif()

foreach(name random_streams random_graphs operation_log)
  add_executable(sim-runtime-${name} ${name}.cpp)
  target_include_directories(sim-runtime-${name} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(sim-runtime-${name} PRIVATE cudasim)
endforeach()
add_runtime_test(random_streams 1 "[0-9][0-9][0-9] races, 0 steps misjudged"
                 $<TARGET_FILE:sim-runtime-random_streams>)
if(SANITIZE MATCHES thread)
  add_skipped_test(runtime.sim.random_graphs "${hidden_by_sanitizer}")
else()
  add_runtime_test(random_graphs 1
                   "[0-9][0-9][0-9] races, [0-9][0-9][0-9] early reads, 0 rounds misjudged"
                   $<TARGET_FILE:sim-runtime-random_graphs>)
endif()
add_runtime_test(operation_log 0 "^$" "${CMAKE_CURRENT_SOURCE_DIR}/../programs/same-output"
                 "${CMAKE_CURRENT_SOURCE_DIR}/operation_log.out" $<TARGET_FILE:sim-runtime-operation_log>)

add_executable(sim-runtime-without-ptx without_ptx.cu)
set_target_properties(sim-runtime-without-ptx PROPERTIES CUDA_ARCHITECTURES 90-real
                      CUDA_RUNTIME_LIBRARY None)
target_link_libraries(sim-runtime-without-ptx PRIVATE cudasim)
add_runtime_test(without_ptx 1 "unsupported: the program holds no readable PTX.*-no-compress"
                 $<TARGET_FILE:sim-runtime-without-ptx>)

add_simulated_program(sim-runtime-traffic traffic.cu)
set(traffic $<TARGET_FILE:sim-runtime-traffic>)
set(here "${CMAKE_CURRENT_BINARY_DIR}")
add_runtime_test(reports 0 "^$" "${CMAKE_COMMAND}" -DPROGRAM=${traffic} "-DFOLDER=${here}"
                 -P "${CMAKE_CURRENT_SOURCE_DIR}/check_reports.cmake")
add_runtime_test(unwritable_counters 2 "^error: cannot write the counters to .*: No such file"
                 "CUDASIM_COUNTERS=${here}/missing/counters.json" ${traffic})
add_runtime_test(full_disk 1 "^error: cannot write the picture to '/dev/full': No space"
                 CUDASIM_PICTURE=/dev/full ${traffic})
add_runtime_test(no_such_access 1 "^error: no diagram" CUDASIM_ACCESS=atomic
                 "CUDASIM_PICTURE=${here}/none.svg" ${traffic})
