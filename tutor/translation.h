// An exercise's texts in the learner's language, or in English where there is no translation.
// docs/site.md lists the files.
#pragma once

#include "course.h"

// The lesson's page, which a private exercise may lack.
fs::path page_of(const Exercise& exercise);
// exercise.cu, with its comments translated and its code as it is.
std::string handout_of(const Exercise& exercise);
// Empty if the exercise has none.
std::vector<std::string> hints_of(const Exercise& exercise);
