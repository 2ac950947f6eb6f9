# NVTX is all in its header, and loads a profiler with dlopen.
add_lesson(LIBRARIES ${CMAKE_DL_LIBS})

find_program(PYTHON3 python3)
if(NOT PYTHON3)
  add_skipped_test(roofline-plot "Install Python 3 to run this")
  return()
endif()
# The plot on the page is the one that the script draws from the recorded run.
add_test(NAME ${LESSON}.roofline-plot WORKING_DIRECTORY "${LESSON_DIR}"
         COMMAND bash -o pipefail -c "./plot_roofline.py <figures/roofline.json | diff figures/roofline.svg -")
