# add_simulated_program(TARGET SOURCES... [DEBUG] [RDC])
#
# An executable whose kernels run in the simulator. DEBUG compiles them with -G, and RDC as
# relocatable device code.

# The simulator reads PTX as text from the executable, and its findings need line numbers.
# Under DWARF 5, some versions of addr2line name nvcc's temporary file instead of the user's.
# scripts/run compiles a user's file with these same flags.
set(CUDASIM_NVCC_FLAGS -gencode=arch=compute_90a,code=compute_90a -no-compress -g --extended-lambda
    -Xcompiler=-gdwarf-4 CACHE INTERNAL "")

function(add_simulated_program target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "DEBUG;RDC" "" "SOURCES")
  add_executable(${target} ${arg_UNPARSED_ARGUMENTS} ${arg_SOURCES})
  set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES OFF CUDA_RUNTIME_LIBRARY None
                        CUDA_SEPARABLE_COMPILATION ${arg_RDC})
  # nvcc runs ptxas only to check the PTX, so there is no point in letting it optimise.
  set(flags ${CUDASIM_NVCC_FLAGS} $<IF:$<BOOL:${arg_DEBUG}>,-G,-lineinfo> -Xptxas=-O0)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${flags}>")
  target_link_options(${target} PRIVATE
                      "$<DEVICE_LINK:-arch=compute_90a;-code=compute_90a;-no-compress;-cudadevrt=none>")
  target_link_libraries(${target} PRIVATE cudasim)
endfunction()
