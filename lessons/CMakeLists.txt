# Every folder named NN-name is a lesson.

# A function, so that one lesson's variables do not reach the next.
function(add_lesson_folder LESSON)
  set(LESSON_DIR "${CMAKE_CURRENT_SOURCE_DIR}/${LESSON}")
  if(EXISTS "${LESSON_DIR}/lesson.cmake")
    include("${LESSON_DIR}/lesson.cmake")
  else()
    add_lesson()
  endif()
endfunction()

# Listing the files, and not just the folders, makes a new one of them configure the build again.
file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
     "[0-9][0-9]-*/*.cu" "[0-9][0-9]-*/*.cmake" "[0-9][0-9]-*/*.txt")
list(TRANSFORM files REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  add_lesson_folder(${folder})
endforeach()
