add_lesson()
add_lesson_test(mistake SIM ARGS --mistake --variant chunks
                EXIT 1 MATCHES "error: race.*were never written")
add_lesson_test(mistake GPU ARGS --mistake --variant chunks EXIT 1 MATCHES "were never written")
