# A check that cannot fail proves nothing. Each bug here is planted in a copy of a lesson's real
# source, and the lesson must then exit 1 and say what is wrong.
#
# plant_bug(NAME SOURCE RIGHT WRONG MESSAGE [SIMULATOR_MESSAGE])
function(plant_bug name source right wrong message)
  set(path "${PROJECT_SOURCE_DIR}/lessons/${source}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" text)
  string(REPLACE "${right}" "${wrong}" planted "${text}")
  # Someone may be editing the lesson. That must not stop it from building.
  if(planted STREQUAL text)
    add_test(NAME planted-${name} COMMAND "${CMAKE_COMMAND}" -E echo "${source} lacks: ${right}")
    set_tests_properties(planted-${name} PROPERTIES WILL_FAIL ON)
    return()
  endif()
  set(copy "${CMAKE_CURRENT_BINARY_DIR}/${name}.cu")
  file(CONFIGURE OUTPUT "${copy}" CONTENT "@planted@" @ONLY)

  cmake_path(GET path PARENT_PATH LESSON_DIR)
  set(LESSON_PROGRAM planted-${name})
  add_simulated_program(sim-${LESSON_PROGRAM} "${copy}")
  if(GPU_FOUND)
    add_gpu_program(gpu-${LESSON_PROGRAM} "${copy}")
  endif()
  foreach(mode IN LISTS TEST_MODES)
    target_include_directories(${mode}-${LESSON_PROGRAM} PRIVATE "${LESSON_DIR}")
  endforeach()
  add_lesson_test(fails GPU EXIT 1 MATCHES "${message}")
  if(ARGC GREATER 5)
    set(message "${ARGV5}")
  endif()
  add_lesson_test(fails SIM EXIT 1 MATCHES "${message}")
endfunction()

set(add 02-vector-add/vector_add.cu)
set(indexing 03-thread-indexing/thread_indexing.cu)

plant_bug(nan ${add} "if (i < n) c[i] = a[i] + b[i]" "if (i < n) c[i] = i == 77 ? NAN : a[i] + b[i]"
          "FAIL one-per-thread: first wrong at index 77: got nan, expected .* 1 of [0-9]+ differ")
# The variant before it has left the right answer in c.
plant_bug(untouched-output ${add} "add_float4<<<" "if (n == 0) add_float4<<<"
          "FAIL float4: first wrong at index 0: .* were never written")
plant_bug(dropped-tail ${indexing} "grid(blocks_for(cols, block.x), blocks_for(rows, block.y))"
          "grid(cols / block.x, blocks_for(rows, block.y))"
          "FAIL image: first wrong at index [0-9]+ .row 0, column (48|800).* were never written")
plant_bug(swapped-rows-and-columns ${indexing} "cols) out[row * cols + col] = in[row * cols + ("
          "cols) out[col * rows + row] = in[row * cols + ("
          "FAIL image: first wrong at index 1 .row 0, column 1")
plant_bug(missing-guard ${indexing} "if (i >= n) return" "if (n == 0) return"
          "FAIL owners-1d: out of bounds: changed 0 bytes before and 288 bytes after"
          "missing-guard.cu:[0-9]+(:[0-9]+)?: error: out-of-bounds")

add_test(NAME 01-hello.sim.greetings
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/greets-once" $<TARGET_FILE:sim-01-hello>)
if(GPU_FOUND)
  add_test(NAME 01-hello.gpu.greetings
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/greets-once" $<TARGET_FILE:gpu-01-hello>)
endif()

set(LESSON_PROGRAM 02-vector-add)
set(LESSON_DIR "${PROJECT_SOURCE_DIR}/lessons/02-vector-add")
set(limited "${CMAKE_CURRENT_SOURCE_DIR}/limited")
add_lesson_test(lost-table SIM WRAPPER "${limited}" disk EXIT 1 MATCHES "cannot write the results")
add_lesson_test(lost-json SIM WRAPPER "${limited}" disk ARGS --json EXIT 1
                MATCHES "cannot write the results")
if(SANITIZE)
  add_skipped_test(sim.over-memory-limit "a sanitizer's shadow memory exceeds the limit that this sets")
else()
  add_lesson_test(over-memory-limit SIM WRAPPER "${limited}" memory ARGS --size 80M EXIT 2
                  MATCHES "this size does not fit")
endif()

find_program(PYTHON3 python3)
if(PYTHON3)
  add_test(NAME lessons.includes
           COMMAND "${PYTHON3}" -B "${CMAKE_CURRENT_SOURCE_DIR}/includes_test.py")
else()
  add_skipped_test(lessons.includes "Install Python 3 to run this")
endif()

add_simulated_program(attention-schedule-test attention_schedule_test.cu)
add_test(NAME 28-attention.schedule COMMAND attention-schedule-test)
