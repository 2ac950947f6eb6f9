#include "learn.h"

#include <chrono>
#include <thread>

#include "../common/exit_codes.h"
#include "../common/text.h"
#include "translation.h"

namespace {

// The shorter way to name a file from where the user is.
std::string shown(const fs::path& file) {
  const std::string near = fs::proximate(file);
  return near.starts_with("..") ? file.string() : near;
}

fs::path answer_to(const Exercise& exercise, const Learner& learner) {
  return learner.answers / (exercise.name + ".cu");
}

// Nothing while an editor has the file away, in the middle of saving it.
std::string contents(const fs::path& file) {
  try {
    return read_source(file).text;
  } catch (const Failure&) {
    return "";
  } catch (const std::runtime_error&) {
    return "";
  }
}

bool is_started(const Exercise& exercise, const Learner& learner) {
  const fs::path answer = answer_to(exercise, learner);
  return fs::exists(answer) &&
         bare_code(contents(answer)) != bare_code(contents(exercise.folder / "exercise.cu"));
}

// Copies the exercise for the learner, unless they have an answer already.
fs::path hand_out(const Exercise& exercise, const Learner& learner) {
  fs::path answer = answer_to(exercise, learner);
  if (!fs::exists(fs::symlink_status(answer))) {
    write_file(answer, handout_of(exercise));
    printf("Made %s for you to edit. The task is at its top.\n", shown(answer).c_str());
  }
  return answer;
}

// A pass is remembered with all that it depended on, so losing this file only costs time.
fs::path pass_file(const Exercise& exercise) { return build_folder() / "passes" / exercise.name; }

std::string pass_record(const fs::path& answer, const Paper& paper, const Learner& learner) {
  return paper.stamp + (learner.on_gpu ? "GPU\n" : "\n") + contents(answer);
}

Verdict judge_and_remember(const Exercise& exercise, const Paper& paper, const fs::path& answer,
                           const Learner& learner) {
  const std::string record = pass_record(answer, paper, learner);
  Verdict verdict = judge(paper, answer, shown(answer), {learner.on_gpu, true});
  if (verdict.passed() && record == pass_record(answer, paper, learner)) {
    write_file(pass_file(exercise), record);
  }
  return verdict;
}

Verdict standing(const Exercise& exercise, const Learner& learner) {
  if (!is_started(exercise, learner)) return {};
  const Paper paper = set_paper(exercise, learner.seed);
  const fs::path answer = answer_to(exercise, learner), pass = pass_file(exercise);
  if (fs::exists(pass) && read_file(pass) == pass_record(answer, paper, learner)) {
    return {Verdict::kPass, "", ""};
  }
  return judge_and_remember(exercise, paper, answer, learner);
}

// The one named, or else the first that does not pass. Null, with a message, if all do.
const Exercise* choose(const std::string& lesson, const Learner& learner) {
  if (!lesson.empty()) return &find_exercise(lesson);
  for (const Exercise& exercise : exercises()) {
    if (!standing(exercise, learner).passed()) return &exercise;
  }
  printf("All %zu exercises pass.\n", exercises().size());
  return nullptr;
}

bool report(const Exercise& exercise, const fs::path& answer, const Learner& learner) {
  const Verdict verdict =
      judge_and_remember(exercise, set_paper(exercise, learner.seed), answer, learner);
  if (!verdict.details.empty()) printf("%s\n", verdict.details.c_str());
  if (verdict.passed()) {
    printf("PASS %s%s\n", exercise.name.c_str(),
           learner.on_gpu ? " on the GPU, which checks results and not technique" : "");
    return true;
  }
  if (verdict.result == Verdict::kPartial) puts("The results are right. The technique is not yet.");
  printf("FAIL %s: %s\n", exercise.name.c_str(), verdict.reason.c_str());
  if (fs::exists(exercise.folder / "hints.txt")) {
    printf("For a hint: %s hint %s\n", command_name("learn").c_str(), exercise.number().c_str());
  }
  return false;
}

}  // namespace

int Learner::show_progress() const {
  const Exercise* next = nullptr;
  size_t passed = 0;
  for (const Exercise& exercise : exercises()) {
    const Verdict verdict = standing(exercise, *this);
    const std::string state = verdict.passed()         ? "passes"
                              : verdict.reason.empty() ? "not started"
                                                       : "fails: " + verdict.reason;
    printf("  %-26s %s\n", exercise.name.c_str(), state.c_str());
    passed += verdict.passed();
    if (!verdict.passed() && next == nullptr) next = &exercise;
  }
  printf("\n%zu of %zu pass.\n", passed, exercises().size());
  if (next == nullptr) return 0;
  const fs::path answer = hand_out(*next, *this), page = page_of(*next);
  printf("Next: %s\n", next->name.c_str());
  if (fs::exists(page)) printf("  read   %s\n", shown(page).c_str());
  const std::string learn = command_name("learn");
  printf("  edit   %s\n  check  %s check %s, or on every save: %s watch\n", shown(answer).c_str(),
         learn.c_str(), next->number().c_str(), learn.c_str());
  return 0;
}

int Learner::check(const std::string& lesson, const fs::path& file) const {
  const Exercise* exercise = choose(lesson, *this);
  if (exercise == nullptr) return 0;
  // `check some/where/02-vector-add.cu` means that file, and not the one in answers/.
  fs::path answer = file.empty() && lesson.ends_with(".cu") ? fs::path(lesson) : file;
  if (answer.empty()) answer = hand_out(*exercise, *this);
  if (!fs::exists(answer)) throw std::runtime_error("there is no file " + answer.string());
  return report(*exercise, answer, *this) ? 0 : kExitWrong;
}

int Learner::watch(const std::string& lesson) const {
  const Exercise* exercise = choose(lesson, *this);
  while (exercise != nullptr) {
    const fs::path answer = hand_out(*exercise, *this);
    const std::string checked = contents(answer);
    printf("\n== Checking %s\n", shown(answer).c_str());
    if (report(*exercise, answer, *this) && lesson.empty()) {
      exercise = choose(lesson, *this);
      continue;
    }
    printf("Waiting for you to save it. Ctrl-C stops.\n");
    for (std::string now = checked; now == checked || now.empty(); now = contents(answer)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
  }
  return 0;
}

int Learner::hint(const std::string& lesson) const {
  const Exercise* exercise = choose(lesson, *this);
  if (exercise == nullptr) return 0;
  const Words hints = hints_of(*exercise);
  if (hints.empty()) throw std::runtime_error(exercise->name + " has no hints");
  // One character for each hint that has been shown.
  const fs::path tally = answers / ".hints" / exercise->name;
  const size_t count = std::min(hints.size(), (fs::exists(tally) ? fs::file_size(tally) : 0) + 1);
  write_file(tally, std::string(count, '|'));
  for (size_t i = 0; i < count; ++i) {
    printf("Hint %zu of %zu for %s\n%s\n\n", i + 1, hints.size(), exercise->name.c_str(),
           hints[i].c_str());
  }
  puts(count < hints.size() ? "Ask again for the next." : "That is the last.");
  return 0;
}

int Learner::reset(const std::string& lesson) const {
  const Exercise& exercise = find_exercise(lesson);
  const fs::path answer = answer_to(exercise, *this);
  if (fs::exists(answer) && contents(answer) != contents(exercise.folder / "exercise.cu") &&
      contents(answer) != handout_of(exercise)) {
    const fs::path copy = numbered_copy_path(answer, answers / "old");
    fs::create_directories(copy.parent_path());
    fs::copy_file(answer, copy);
    printf("Your work is kept in %s.\n", shown(copy).c_str());
  }
  fs::remove(answer);
  fs::remove(answers / ".hints" / exercise.name);
  hand_out(exercise, *this);
  return 0;
}

int Learner::start_exercise(const std::string& name) const {
  const std::string folder = shown(start_private_exercise(name)), number = name.substr(0, 2);
  printf("Made %s, which works as it is. Put your own task in its four files, and then try:\n",
         folder.c_str());
  printf("  %s check %s %s/solution.cu\n", command_name("learn").c_str(), number.c_str(),
         folder.c_str());
  return 0;
}
