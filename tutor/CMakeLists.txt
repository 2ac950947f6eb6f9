# The programs behind scripts/learn and scripts/grade, and the drivers that answers run in.

# Students build these on first use, so each target is one unit, and few are optimised.
function(build_quickly target optimisation)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 CXX_STANDARD 20
                        RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
  target_compile_options(${target} PRIVATE ${optimisation})
endfunction()

add_library(tutor_core OBJECT arguments.cpp checker.cpp course.cpp files.cpp host_share.cpp judge.cpp
            paper.cpp places.cpp process.cpp process_tree.cpp sandbox.cpp source_text.cpp
            workshop.cpp)
build_quickly(tutor_core -O0)
# This one compares every element of every output.
set_source_files_properties(arguments.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O1)
target_include_directories(tutor_core PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_definitions(tutor_core PRIVATE PROJECT_FOLDER="${PROJECT_SOURCE_DIR}")
# iconv is part of glibc, but a conda environment may put a library of its own in front of it.
find_package(Iconv REQUIRED)
target_link_libraries(tutor_core PUBLIC CLI11::CLI11 Iconv::Iconv Threads::Threads ${CMAKE_DL_LIBS})

add_executable(sim-driver driver/calls.cpp driver/driver.cpp driver/in_simulator.cpp
               driver/pieces.cpp driver/recorder.cpp driver/replayed_memory.cpp driver/replayer.cpp)
build_quickly(sim-driver -O1)
target_link_libraries(sim-driver PRIVATE cudasim ${CMAKE_DL_LIBS})
target_include_directories(sim-driver SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

add_executable(gpu-driver EXCLUDE_FROM_ALL driver/driver.cpp driver/on_gpu.cpp)
build_quickly(gpu-driver -O0)
target_link_libraries(gpu-driver PRIVATE CUDA::cudart_static)
set(drivers sim-driver)
if(GPU_FOUND)
  list(APPEND drivers gpu-driver)
endif()

# It compiles and loads checkers as it needs them, and they call into it.
function(add_judging_program name)
  add_executable(${name} ${ARGN})
  build_quickly(${name} -O0)
  target_link_libraries(${name} PRIVATE tutor_core)
  set_target_properties(${name} PROPERTIES ENABLE_EXPORTS ON INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(${name} ${drivers})
  install(TARGETS ${name} DESTINATION ${home}/bin COMPONENT lessons)
endfunction()

set(home lib/cuda-lessons)
add_judging_program(tutor learn.cpp main.cpp translation.cpp)
add_subdirectory(grading)

# Only so that editors and linters know how a checker is compiled.
file(GLOB checkers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/lessons/*/exercise/checker.cpp")
add_library(checkers OBJECT EXCLUDE_FROM_ALL ${checkers} template/checker.cpp)
target_include_directories(checkers PRIVATE "${PROJECT_SOURCE_DIR}")

set_target_properties(${drivers} PROPERTIES INSTALL_RPATH "$ORIGIN/../..")
install(TARGETS ${drivers} DESTINATION ${home}/bin COMPONENT lessons)
install(FILES checker.h DESTINATION ${home}/tutor COMPONENT lessons)
install(FILES driver/protocol.h DESTINATION ${home}/tutor/driver COMPONENT lessons)
install(DIRECTORY template DESTINATION ${home}/tutor COMPONENT lessons)
install(PROGRAMS ../scripts/learn ../scripts/grade DESTINATION ${home}/scripts COMPONENT lessons)
install(FILES ../scripts/lib/tutor.sh DESTINATION ${home}/scripts/lib COMPONENT lessons)
