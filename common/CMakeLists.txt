# The parts of the harness that nvcc never sees: flags, --json and --cases.
add_library(lesson_flags STATIC cli.cpp json_report.cpp cases.cpp)
target_link_libraries(lesson_flags PRIVATE CLI11::CLI11)
# Optimising CLI11 would double the wait for a first run, to save microseconds.
target_compile_options(lesson_flags PRIVATE -O0)

if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/simulator/CMakeLists.txt")
  add_subdirectory(simulator)
else()
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  add_library(cudasim SHARED "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
  target_link_libraries(cudasim PUBLIC CUDA::cudart)
endif()
