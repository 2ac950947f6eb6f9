# Stand-ins for NVIDIA's host libraries. Each is a library of its own, built when a program needs it.

function(add_stand_in name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(cudasim_${name} SHARED ${sources})
  target_link_libraries(cudasim_${name} PRIVATE cudasim cudasim_options ${ARGN})
  target_compile_options(cudasim_${name} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
  if(SANITIZE MATCHES undefined)
    # These are C interfaces, which must read an enumerator that does not exist in order to refuse it.
    target_compile_options(cudasim_${name} PRIVATE -fno-sanitize=enum)
  endif()
  set_target_properties(cudasim_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON INSTALL_RPATH "$ORIGIN"
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/simulator")
  set_property(GLOBAL APPEND PROPERTY STAND_INS ${name})
endfunction()

# The arithmetic, which is the only part worth optimising.
set_source_files_properties(cublas/product.cpp cufft/transform.cpp PROPERTIES
                            COMPILE_OPTIONS "-O2;-ffp-contract=fast")

find_package(Eigen3 QUIET NO_MODULE)
find_file(CUBLAS_HEADER cublas_v2.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE)
find_file(CUFFT_HEADER cufft.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE)
if(Eigen3_FOUND AND CUBLAS_HEADER)
  add_stand_in(cublas Eigen3::Eigen)
endif()
if(Eigen3_FOUND AND CUFFT_HEADER)
  add_stand_in(cufft Eigen3::Eigen)
endif()

if(TARGET CUDA::curand)
  add_stand_in(curand ${CMAKE_DL_LIBS})
  target_compile_definitions(cudasim_curand PRIVATE
                             "NVIDIA_CURAND=\"$<TARGET_FILE:CUDA::curand>\"")
endif()
