#include "translation.h"

#include <strings.h>

#include <algorithm>
#include <cstdlib>

#include "checker.h"
#include "source_text.h"

namespace {

std::string variable(const char* name) {
  const char* value = getenv(name);
  return value != nullptr ? value : "";
}

// A locale's name reads language_COUNTRY.encoding@modifier, and may stop after any part.
bool names_other_encoding_than_utf8(const std::string& locale) {
  const std::string name = locale.substr(0, locale.find('@'));
  const size_t dot = name.find('.');
  if (dot == name.npos) return false;
  return strcasecmp(replaced(name.substr(dot + 1), "-", "").c_str(), "utf8") != 0;
}

// Codes such as "zh", best first, from the variables that gettext reads. The locale need not be
// installed, as it seldom is in a container or under WSL2.
std::vector<std::string> languages_before_english() {
  std::string locale;
  for (const char* name : {"LC_ALL", "LC_MESSAGES", "LANG"}) {
    if (locale.empty()) locale = variable(name);
  }
  // Translations are UTF-8, which a terminal that is set to GBK would show as nonsense.
  if (locale == "C" || locale == "POSIX" || names_other_encoding_than_utf8(locale)) return {};

  std::vector<std::string> languages;
  for (const std::string& name : split(variable("LANGUAGE") + ":" + locale, ":")) {
    const std::string code = name.substr(0, name.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
    if (code == "en") break;
    if (!code.empty()) languages.push_back(code);
  }
  return languages;
}

// NAME.zh.EXT for NAME.EXT, or else `file` itself. A private exercise has no translations: it may
// have begun as a copy of a lesson, and a translation left from that would set the wrong task.
fs::path translation_of(const fs::path& file) {
  if (!is_inside(file.parent_path(), project_folder() / "lessons")) return file;
  for (const std::string& language : languages_before_english()) {
    fs::path translation = file;
    translation.replace_extension(language + file.extension().string());
    if (fs::exists(translation)) return translation;
  }
  return file;
}

std::string text_of(const fs::path& file) try {
  return read_source(file).text;
} catch (const Failure&) {
  throw std::runtime_error(file.string() + " is not plain text");
}

// A translation may open with notes for maintainers, on lines that begin with "# ".
std::vector<std::string> lines_after_notes(const fs::path& translation) {
  const std::vector<std::string> lines = split(text_of(translation), "\n");
  const auto is_note = [](const std::string& line) {
    return line.empty() || line.starts_with("# ");
  };
  return {std::ranges::find_if_not(lines, is_note), lines.end()};
}

// Lines of `task` that begin with TODO replace the code's TODO comments, in order. The lines before
// them replace the opening comment.
std::string with_comments_from(const std::vector<std::string>& task, const std::string& source) {
  auto todo = std::ranges::find_if(task, [](const auto& line) { return line.starts_with("TODO"); });
  std::vector<std::string> opening(task.begin(), todo);
  while (!opening.empty() && opening.back().empty()) opening.pop_back();

  std::string text;
  for (const std::string& line : opening) text += line.empty() ? "//\n" : "// " + line + "\n";
  bool is_opening = true;
  for (std::string line : split(source, "\n")) {
    is_opening = is_opening && line.starts_with("//");
    if (is_opening) continue;
    const size_t comment = line.find("// TODO");
    if (comment != line.npos && todo != task.end())
      line.replace(comment, line.npos, "// " + *todo++);
    text += line + "\n";
  }
  return text;
}

}  // namespace

fs::path page_of(const Exercise& exercise) { return translation_of(exercise.page); }

std::string handout_of(const Exercise& exercise) {
  const fs::path original = exercise.folder / "exercise.cu";
  // There is no task.txt: the English task is the opening comment of exercise.cu.
  const fs::path english = exercise.folder / "task.txt", task = translation_of(english);
  if (task == english) return read_file(original);
  return with_comments_from(lines_after_notes(task), text_of(original));
}

std::vector<std::string> hints_of(const Exercise& exercise) {
  const fs::path english = exercise.folder / "hints.txt", file = translation_of(english);
  if (!fs::exists(english)) return {};
  if (file == english) return split(text_of(english) + "\n", "\n\n");
  return split(joined(lines_after_notes(file), "\n"), "\n\n");
}
