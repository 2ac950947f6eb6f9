// The command lines of scripts/learn and scripts/grade, which run `tutor learn` and `tutor grade`.
#include <sched.h>

#include <CLI/CLI.hpp>

#include "../common/exit_codes.h"
#include "grade.h"
#include "learn.h"

namespace {

// Exits if the flags are bad, or ask for help.
void parse(CLI::App& app, int argc, char** argv) {
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    exit(app.exit(error) == 0 ? 0 : kExitUsage);
  }
}

int learn(int argc, char** argv) {
  Learner learner;
  std::string lesson, file;
  CLI::App app("With no command: your progress, and the next exercise.", "scripts/learn");
  app.fallthrough()->require_subcommand(0, 1);
  app.add_option("--answers", learner.answers, "The folder of your answers, in place of answers/");
  app.add_option("--seed", learner.conditions.seed, "Chooses the sizes and the inputs");
  app.add_flag("--gpu", learner.conditions.on_gpu, "Run on the GPU, which checks only results");
  const auto command = [&](const char* name, const char* help) {
    CLI::App* added = app.add_subcommand(name, help);
    added->add_option("LESSON", lesson, "Such as vector-add, 02 or 2");
    return added;
  };
  CLI::App* check = command("check", "Check an answer; exits with 0 only if it passes");
  check->add_option("FILE", file, "In place of answers/NN-name.cu");
  const CLI::App* watch =
      command("watch", "Check on every save; with no LESSON, move on at a pass");
  const CLI::App* hint = command("hint", "Show one more hint");
  CLI::App* reset = command("reset", "Start again, keeping your work in answers/old/");
  reset->get_option("LESSON")->required();
  parse(app, argc, argv);

  if (*check) return learner.check(lesson, file);
  if (*watch) return learner.watch(lesson);
  if (*hint) return learner.hint(lesson);
  if (*reset) return learner.reset(lesson);
  return learner.show_progress();
}

int grade(int argc, char** argv) {
  Grading grading;
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) grading.jobs = CPU_COUNT(&cores);
  CLI::App app("Grades a class's answers, and writes CSV and JUnit XML.", "scripts/grade");
  app.add_option("FOLDER", grading.submissions, "Holds a folder of answers for each student")
      ->required()
      ->check(CLI::ExistingDirectory);
  app.add_option("--lessons", grading.lessons, "Only these, such as 1,2,matmul")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--output", grading.output, "The folder for the reports, in place of grades/");
  app.add_option("--seed", grading.seed, "Repeats an earlier grading; the default is random");
  app.add_option("--jobs", grading.jobs, "Answers to check at once; the default is one a core")
      ->check(CLI::Range(1, 256));
  app.add_flag("--require-pass", grading.require_pass, "Exit with 1 unless every answer passes");
  app.add_flag("--unsafe-no-sandbox", grading.without_sandbox,
               "Run students' code with all your rights, without bubblewrap");
  parse(app, argc, argv);
  return grading.run();
}

}  // namespace

int main(int argc, char** argv) try {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::string command = argc > 1 ? argv[1] : "";
  if (command == "learn") return learn(argc - 1, argv + 1);
  if (command == "grade") return grade(argc - 1, argv + 1);
  throw std::runtime_error("run this through scripts/learn or scripts/grade");
} catch (const std::exception& error) {
  fprintf(stderr, "error: %s\n", error.what());
  return kExitUsage;
}
