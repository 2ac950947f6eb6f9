// `LESSON --cases FILE SECTION [FLAGS...]` runs the lesson once for each line of one section of a
// cases.txt. Starting CUDA takes far longer than a small case does, so they share one process.
//
// The linker's --wrap=main starts the program here, and calls the lesson's main __real_main.
#include <fstream>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "exit_codes.h"

extern "C" int __real_main(int argc, char** argv);  // NOLINT(bugprone-reserved-identifier)

namespace {

using Words = std::vector<std::string>;

std::vector<Words> read_section(std::istream& file, const std::string& section) {
  std::vector<Words> cases;
  bool inside = false;
  for (std::string line; std::getline(file, line);) {
    Words words;
    std::istringstream stream(line);
    for (std::string word; stream >> std::quoted(word) && word[0] != '#';) words.push_back(word);
    if (words.empty()) continue;
    if (words[0][0] == '[') {
      inside = words[0] == "[" + section + "]";
    } else if (inside) {
      cases.push_back(words);
    }
  }
  return cases;
}

int run_case(char* program, Words words) {
  std::vector<char*> argv = {program};
  std::cerr << "case:";
  for (std::string& word : words) {
    std::cerr << ' ' << word;
    argv.push_back(word.data());
  }
  std::cerr << '\n';
  argv.push_back(nullptr);
  return __real_main(static_cast<int>(argv.size()) - 1, argv.data());
}

}  // namespace

extern "C" int __wrap_main(int argc, char** argv) {  // NOLINT(bugprone-reserved-identifier)
  if (argc < 2 || std::string(argv[1]) != "--cases") return __real_main(argc, argv);

  std::ifstream file(argc < 4 ? "" : argv[2]);
  const std::vector<Words> cases = read_section(file, argc < 4 ? "" : argv[3]);
  if (cases.empty()) {
    std::cerr << "--cases needs a readable FILE and a SECTION of it that has cases\n";
    return kExitUsage;
  }
  int failed = 0, skipped = 0;
  for (Words words : cases) {
    words.insert(words.end(), argv + 4, argv + argc);
    const int code = run_case(argv[0], words);
    skipped += code == kExitSkipped;
    failed += code != kExitSkipped && code != kExitRight;
  }
  std::cerr << cases.size() << " cases: " << failed << " failed, " << skipped << " skipped\n";
  if (failed > 0) return kExitWrong;
  return skipped > 0 ? kExitSkipped : kExitRight;
}
