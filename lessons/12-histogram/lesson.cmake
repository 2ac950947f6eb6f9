add_lesson()
set(lose_updates --lose-updates --variant lost-updates --data random)
add_lesson_test(lost-updates SIM ARGS ${lose_updates} EXIT 1 MATCHES "error: race")
add_lesson_test(lost-updates GPU ARGS ${lose_updates} EXIT 1 MATCHES "first wrong at")
