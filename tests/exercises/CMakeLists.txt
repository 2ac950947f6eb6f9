# Every answer goes through nvcc, so the full proof is too slow for each run of scripts/test.
# `scripts/test -C Course -L course` runs it.

if(SANITIZE)
  add_skipped_test(exercises "a sanitizer's shadow memory exceeds the limit that answers run under")
  return()
endif()

function(add_course_test name)
  add_test(NAME ${name} CONFIGURATIONS Course COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS course
                       ENVIRONMENT "CUDA_LESSONS_BUILD=${CMAKE_BINARY_DIR}")
endfunction()

set(here "${CMAKE_CURRENT_SOURCE_DIR}")
file(GLOB checkers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/lessons/*/exercise/checker.cpp"
     "${PROJECT_SOURCE_DIR}/private/[0-9][0-9]-*/checker.cpp")
foreach(checker IN LISTS checkers)
  cmake_path(GET checker PARENT_PATH folder)
  string(REGEX REPLACE ".*/([0-9][0-9]-[^/]*)(/exercise)?$" "\\1" exercise "${folder}")
  foreach(mode IN LISTS TEST_MODES)
    set(flags "")
    if(mode STREQUAL gpu)
      set(flags --gpu)
    endif()
    add_test(NAME ${exercise}.${mode}.solution
             COMMAND tutor ${flags} check ${exercise} "${folder}/solution.cu")
    set_tests_properties(${exercise}.${mode}.solution PROPERTIES LABELS ${mode})
  endforeach()
  add_course_test(${exercise}.answers "${here}/sample_answers.py" $<TARGET_FILE:tutor> ${exercise})
  if(folder MATCHES "/lessons/0[1-6]-[^/]*/exercise$")
    add_course_test(${exercise}.demo "${here}/demos.py" ${exercise})
  endif()
endforeach()

file(GLOB claim_files CONFIGURE_DEPENDS claims/*.txt)
foreach(file IN LISTS claim_files)
  cmake_path(GET file STEM lesson)
  add_course_test(${lesson}.claims "${here}/claims.py" "${file}")
  # Lesson 19 is about two devices, and the others use only the first.
  set_property(TEST ${lesson}.claims APPEND PROPERTY ENVIRONMENT CUDASIM_DEVICES=2)
endforeach()

add_test(NAME scripts.learn COMMAND "${here}/learn-test" "${PROJECT_SOURCE_DIR}" $<TARGET_FILE:tutor>)
set_tests_properties(scripts.learn PROPERTIES LABELS scripts)

find_program(PYTHON3 python3)
if(PYTHON3)
  add_test(NAME scripts.learn.translations
           COMMAND ${CMAKE_COMMAND} -E env TUTOR=$<TARGET_FILE:tutor> "${here}/translations_test.py")
  set_tests_properties(scripts.learn.translations PROPERTIES LABELS scripts)
else()
  add_skipped_test(scripts.learn.translations "Install Python 3 to run this")
endif()

if(NOT PYTHON3 OR NOT TARGET grader)
  add_skipped_test(scripts.grade "Install Python 3, and run scripts/grade --help once, to run this")
  return()
endif()

set(programs ${CMAKE_COMMAND} -E env GRADER=$<TARGET_FILE:grader> TUTOR=$<TARGET_FILE:tutor>)
add_test(NAME scripts.grade COMMAND ${programs} "${here}/downloads_test.py")
add_test(NAME scripts.learn.private COMMAND ${programs} "${here}/private_test.py" -k release -k misnamed)
set_tests_properties(scripts.grade scripts.learn.private PROPERTIES LABELS scripts)
add_course_test(scripts.learn.template ${programs} "${here}/private_test.py" -k template -k types -k broken)

# These need bubblewrap.
foreach(case broken_programs warnings replay sandbox pause killed autograder)
  add_course_test(scripts.grade.${case} ${programs} "${here}/class_test.py" -k ${case})
endforeach()
add_test(NAME scripts.grade.class_of_120 CONFIGURATIONS Class
         COMMAND ${programs} "${here}/class_test.py" -k 120)
set_tests_properties(scripts.grade.class_of_120 PROPERTIES TIMEOUT 3600)
