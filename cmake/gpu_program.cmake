# add_gpu_program(TARGET SOURCES... [DEBUG] [RDC] [HOPPER])
#
# An executable for a real GPU. Without one it is built only when asked for by name. HOPPER turns
# sm_90 into sm_90a, which wgmma needs.

function(add_gpu_program target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "DEBUG;RDC;HOPPER" "" "SOURCES")
  add_executable(${target} ${arg_UNPARSED_ARGUMENTS} ${arg_SOURCES})
  set(architectures ${GPU_ARCHITECTURES})
  if(arg_HOPPER)
    list(TRANSFORM architectures REPLACE "^90(-real)?$" "90a-real")
  endif()
  set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES "${architectures}"
                        CUDA_SEPARABLE_COMPILATION ${arg_RDC})
  # CMake's own record of this folder is cut short if its path has a space.
  cmake_path(GET CUDA_cudart_static_LIBRARY PARENT_PATH runtime_folder)
  target_link_directories(${target} PRIVATE "${runtime_folder}")
  set(flags -O3 -lineinfo)
  if(arg_DEBUG)
    set(flags -g -G)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${flags};--extended-lambda>")
  if(NOT GPU_FOUND)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()
