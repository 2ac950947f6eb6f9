# Each program must print what it printed on an H100, both in the simulator and on a Hopper GPU.
file(GLOB sources CONFIGURE_DEPENDS *.cu)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_simulated_program(sim-instructions-${name} "${source}")
  add_gpu_program(gpu-instructions-${name} "${source}" HOPPER)
  foreach(mode IN LISTS TEST_MODES)
    set(test instructions.${mode}.${name})
    add_test(NAME ${test}
             COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/matches-record"
                     "${CMAKE_CURRENT_SOURCE_DIR}/expected/${name}.txt"
                     $<TARGET_FILE:${mode}-instructions-${name}>)
    set_tests_properties(${test} PROPERTIES LABELS ${mode} SKIP_RETURN_CODE 77)
  endforeach()
endforeach()

add_simulated_program(tensor-mistakes mistakes/tensor_mistakes.cu)
add_simulated_program(tensor-mistakes-debug mistakes/tensor_mistakes.cu DEBUG)

function(add_tensor_test name program mistake code pattern)
  add_test(NAME instructions.sim.${name}
           COMMAND "${EXPECT_RUN}" ${code} "${pattern}" $<TARGET_FILE:${program}> ${mistake})
  set_tests_properties(instructions.sim.${name} PROPERTIES LABELS sim)
endfunction()

# The finding must be of this kind, with these words, at a line that has this text.
function(expect_tensor_finding mistake kind words line)
  add_tensor_test(${mistake} tensor-mistakes ${mistake} 1
                  "tensor_mistakes.cu:[0-9]+: error: ${kind}: [^|]*${words}[^|]*[|][^|]*${line}")
endfunction()

add_tensor_test(no-mistake tensor-mistakes none 0 "16, and 128 sums of 32")
add_tensor_test(no-mistake-debug tensor-mistakes-debug none 0 "16, and 128 sums of 32")
expect_tensor_finding(unwritten-row uninitialized "nothing has written" "a_part, &a")
expect_tensor_finding(unwritten-depth uninitialized "nothing has written" "a_part, &a")
expect_tensor_finding(part-of-warp barrier "all 32 lanes" "a_part, &a")
expect_tensor_finding(lane-address invalid-pointer "different addresses" "b_part, ones")
expect_tensor_finding(odd-stride misaligned "multiple of 16" "b_part, ones")
expect_tensor_finding(past-matrix out-of-bounds "8192 bytes" "b_part, ones")
expect_tensor_finding(no-load-wait race "not been waited for" "(&map|descriptor)")
expect_tensor_finding(no-product-wait race "result of this wgmma" "descriptor")
expect_tensor_finding(early-refill race "not been waited for" "kEarlyRefill")
expect_tensor_finding(no-store-wait race "not been waited for" "= 4")
expect_tensor_finding(past-operand out-of-bounds "8192 bytes" "descriptor")
expect_tensor_finding(blank-map invalid-pointer "not a tensor map" "&map")
expect_tensor_finding(misaligned-box misaligned "multiple of 128" "&map")
expect_tensor_finding(no-product-fence race "no wgmma.fence" "descriptor")
expect_tensor_finding(unfenced-operand race "no fence.proxy.async" "descriptor")
expect_tensor_finding(unfenced-store race "no fence.proxy.async" "tile")
expect_tensor_finding(early-fence race "no fence.proxy.async" "bytes")
expect_tensor_finding(ragged-bulk-copy misaligned "252 bytes" "bytes")
