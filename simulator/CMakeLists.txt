# The simulator: a shared library that stands in for libcudart.
include(CheckCXXSourceRuns)

set(CUDA_INCLUDE_DIR ${CUDAToolkit_INCLUDE_DIRS})
list(GET CUDA_INCLUDE_DIR 0 CUDA_INCLUDE_DIR)
set(GENERATED_DIR "${CMAKE_CURRENT_BINARY_DIR}/generated")
include(api/list_cuda_names.cmake)

# 32 lanes are four AVX2 vectors. A library built with it needs a CPU from 2013 or later.
check_cxx_source_runs(
  "int main() { return !(__builtin_cpu_supports(\"avx2\") && __builtin_cpu_supports(\"fma\")); }"
  CUDASIM_AVX2)

add_library(cudasim_options INTERFACE)
target_compile_features(cudasim_options INTERFACE cxx_std_20)
target_include_directories(cudasim_options INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(cudasim_options SYSTEM
  INTERFACE "${GENERATED_DIR}" ${CUDAToolkit_INCLUDE_DIRS})
# Registers are raw bytes, read as whatever type an instruction names; and the host compiler must
# round exactly where the PTX does.
target_compile_options(cudasim_options INTERFACE
  -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math -Wno-psabi
  $<$<BOOL:${CUDASIM_AVX2}>:-march=x86-64-v3>)

# Students build this on first use. So each part is compiled as one file, which reads the standard
# headers once, and only the parts that run kernels are fully optimised.
set(cudasim_objects "")
function(add_simulator_part name optimisation)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${patterns})
  add_library(${name} OBJECT ${sources})
  target_link_libraries(${name} PUBLIC cudasim_options)
  target_compile_options(${name} PRIVATE $<$<NOT:$<CONFIG:Debug>>:${optimisation}>)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  set(cudasim_objects ${cudasim_objects} $<TARGET_OBJECTS:${name}> PARENT_SCOPE)
endfunction()

add_simulator_part(cudasim_instructions -O3 exec/instructions)
add_simulator_part(cudasim_arithmetic -O3 exec/instructions/arithmetic)
add_simulator_part(cudasim_matrix -O3 exec/instructions/matrix)
add_simulator_part(cudasim_exec -O3 memory events exec exec/access exec/prefilter exec/undefined analysis
                   analysis/races)
add_simulator_part(cudasim_front -O1 base ptx cards ir exec/decode exec/explain analysis/follow)
target_compile_definitions(cudasim_front PRIVATE "CUDASIM_PTXAS=\"${CUDAToolkit_BIN_DIR}/ptxas\"")
add_simulator_part(cudasim_time -O2 analysis/time analysis/time/sass)
add_simulator_part(cudasim_texture -O3 exec/instructions/texture)
add_library(cudasim_core STATIC ${cudasim_objects})
target_link_libraries(cudasim_core PUBLIC cudasim_options Threads::Threads)
set_target_properties(cudasim_core PROPERTIES EXCLUDE_FROM_ALL ON)

add_simulator_part(cudasim_queue -O1 queue)
add_simulator_part(cudasim_api -O0 api api/host)
add_simulator_part(cudasim_report -O0 analysis/report)
target_link_libraries(cudasim_report PRIVATE nlohmann_json::nlohmann_json)

set_source_files_properties(api/unsupported_calls.cpp exec/instructions/arithmetic/integer.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(cudasim SHARED ${cudasim_objects})
target_link_libraries(cudasim PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

add_subdirectory(api/libraries)
