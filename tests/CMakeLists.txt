if(NOT GPU_FOUND)
  add_skipped_test(gpu "the tests on a real GPU, because ${GPU_NOTE}")
endif()

add_subdirectory(common)
add_subdirectory(exercises)
add_subdirectory(lessons)
add_subdirectory(scripts)
add_subdirectory(simulator)
