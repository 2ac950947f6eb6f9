add_lesson()
add_lesson_test(mistake ARGS --mistake --variant chunks EXIT 1 MATCHES "were never written")
