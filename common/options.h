// A lesson's flags, as plain data. cli.cpp hands them to CLI11, which never passes through nvcc.
#pragma once

#include <string>
#include <vector>

// One flag. Exactly one of the four pointers is set, to a variable that holds the default.
struct Option {
  const char* flag = nullptr;
  const char* help = nullptr;
  size_t* size = nullptr;
  int* integer = nullptr;
  std::string* text = nullptr;
  bool* is_set = nullptr;
  long long least = 1, most = 1, multiple_of = 1;  // for numbers
  std::vector<const char*> choices;                // for text; empty allows any
};

struct CommandLine {
  const char* lesson = nullptr;
  std::vector<const char*> variants;
  std::vector<Option> options;

  // The flags that every lesson has.
  std::vector<const char*> chosen_variants;  // empty means all
  size_t seed = 1;
  int repeat = 0;  // 0 leaves the choice to the lesson
  bool json = false;
};

// Exits on --help or a bad flag. Being weak, it is a null pointer unless cli.cpp is linked in.
__attribute__((weak)) void parse_command_line(CommandLine& line, int argc, char** argv);
