#include "grade.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <random>

#include "../common/exit_codes.h"
#include "gradebook.h"

namespace {

std::vector<fs::path> students_in(const fs::path& submissions) {
  std::vector<fs::path> students;
  for (const fs::directory_entry& entry : fs::directory_iterator(submissions)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(".") || name == "__MACOSX") continue;
    if (entry.is_directory()) {
      students.push_back(entry.path());
    } else {
      fprintf(stderr, "Ignoring %s, which is not a folder.\n", printable(name).c_str());
    }
  }
  if (students.empty()) {
    throw std::runtime_error(submissions.string() + " must hold a folder for each student");
  }
  std::sort(students.begin(), students.end());
  return students;
}

std::vector<const Exercise*> exercises_named(const std::vector<std::string>& lessons) {
  std::vector<const Exercise*> chosen;
  for (const Exercise& exercise : exercises()) {
    bool is_chosen = lessons.empty();
    for (const std::string& lesson : lessons) is_chosen |= &find_exercise(lesson) == &exercise;
    if (is_chosen) chosen.push_back(&exercise);
  }
  return chosen;
}

Mark mark(const Exercise& exercise, const fs::path& student, const Conditions& conditions) {
  const std::string name = exercise.name + ".cu";
  // A student's folder holds the answers themselves, or is a clone with them in answers/.
  for (const fs::path& folder : {student, student / "answers"}) {
    const fs::path answer = folder / name;
    std::error_code error;
    const fs::file_status status = fs::symlink_status(answer, error);
    if (status.type() == fs::file_type::not_found) continue;
    if (error) return {true, {false, "the answer cannot be read: " + error.message(), ""}};
    // A link could lead to the solution, or to another student's work.
    if (fs::is_symlink(student) || fs::is_symlink(folder) || fs::is_symlink(status)) {
      return {true, {false, "the answer is reached by a symbolic link, which is not followed", ""}};
    }
    return {true, judge(exercise, answer, name, conditions)};
  }
  return {false, {false, "there is no file " + name, ""}};
}

void fill_in(Gradebook& book, const std::vector<fs::path>& students,
             const std::vector<const Exercise*>& chosen, const Conditions& conditions,
             unsigned jobs) {
  std::atomic<size_t> started = 0, finished = 0;
  const auto work = [&] {
    for (size_t i = 0; (i = started++) < book.marks.size();) {
      const size_t student = i / chosen.size(), exercise = i % chosen.size();
      book.marks[i] = mark(*chosen[exercise], students[student], conditions);
      fprintf(stderr, "[%zu/%zu] %s, %s: %s\n", ++finished, book.marks.size(),
              book.students[student].c_str(), book.exercises[exercise].c_str(),
              book.marks[i].status());
    }
  };
  std::vector<std::future<void>> workers(jobs);
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  for (auto& worker : workers) worker.get();
}

}  // namespace

int Grading::run() const {
  const std::vector<const Exercise*> chosen = exercises_named(lessons);
  std::vector<fs::path> students = students_in(submissions);
  std::erase_if(students, [&](const fs::path& student) {
    return fs::weakly_canonical(student) == fs::weakly_canonical(fs::absolute(output));
  });

  std::random_device entropy;
  Conditions conditions{seed.value_or(std::uint64_t{entropy()} << 32 | entropy())};
  const Sandbox sandbox(submissions);
  if (!without_sandbox) {
    if (const std::string problem = sandbox.problem(); !problem.empty()) {
      throw std::runtime_error(
          "submissions run under bubblewrap 0.8 or later, which does not work here: " + problem +
          "\nSee docs/grading.md. --unsafe-no-sandbox accepts the risk of running students' code "
          "with all your rights.");
    }
    conditions.sandbox = &sandbox;
  }

  // Otherwise a broken compiler or sandbox would fail the whole class, and look like their fault.
  const Verdict trial =
      judge(*chosen[0], chosen[0]->folder / "solution.cu", "solution.cu", conditions);
  if (!trial.passed) {
    throw std::runtime_error("nothing was graded, because the solution of " + chosen[0]->name +
                             " fails here: " + trial.reason + "\n" + trial.details);
  }
  fs::create_directories(output);
  if (access(output.c_str(), W_OK) != 0)
    throw std::runtime_error("cannot write in " + output.string());

  Gradebook book{conditions.seed, {}, {}, std::vector<Mark>(students.size() * chosen.size())};
  for (const fs::path& student : students) book.students.push_back(printable(student.filename()));
  for (const Exercise* exercise : chosen) book.exercises.push_back(exercise->name);
  fill_in(book, students, chosen, conditions, jobs);

  const fs::path csv = output / "grades.csv", xml = output / "grades.xml";
  for (const fs::path& file : {csv, xml}) {
    if (!fs::exists(file)) continue;
    // It may hold the instructor's own corrections.
    const fs::path kept = numbered_copy_path(file, output);
    fs::rename(file, kept);
    fprintf(stderr, "The earlier %s is now %s.\n", file.c_str(), kept.c_str());
  }
  write_file(csv, book.csv());
  write_file(xml, book.junit());

  size_t passed = 0, missing = 0;
  for (const Mark& mark : book.marks) {
    passed += mark.verdict.passed;
    missing += !mark.submitted;
  }
  const size_t failed = book.marks.size() - passed - missing;
  printf("%zu passed, %zu failed, %zu missing, with --seed %lu.\nWrote %s and %s.\n", passed,
         failed, missing, book.seed, csv.c_str(), xml.c_str());
  return require_pass && passed < book.marks.size() ? kExitWrong : 0;
}
