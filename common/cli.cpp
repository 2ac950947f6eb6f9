// Turns a lesson's options into CLI11 flags.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "exit_codes.h"
#include "options.h"
#include "parse_size.h"

namespace {

std::string listed(const std::vector<const char*>& names) {
  std::string list;
  for (const char* name : names) list += (list.empty() ? "" : ", ") + std::string(name);
  return list;
}

[[noreturn]] void refuse(const std::string& flag, const std::string& rule,
                         const std::string& text) {
  throw CLI::ValidationError(flag + " must be " + rule + ", not \"" + text + "\"");
}

const char* choose(const std::string& flag, const std::vector<const char*>& choices,
                   const std::string& text) {
  const auto choice = std::find(choices.begin(), choices.end(), text);
  if (choice == choices.end()) refuse(flag, "one of " + listed(choices), text);
  return *choice;
}

void add_number(CLI::App& app, const Option& option) {
  const std::string kind = option.multiple_of == 1
                               ? "a whole number"
                               : "a multiple of " + std::to_string(option.multiple_of);
  const std::string rule =
      kind + " from " + std::to_string(option.least) + " to " + std::to_string(option.most);
  const auto store = [option, rule](const std::string& text) {
    const std::optional<long long> value = parse_size(text);
    if (!value || *value < option.least || *value > option.most || *value % option.multiple_of) {
      refuse(option.flag, rule, text);
    }
    if (option.size) *option.size = *value;
    if (option.integer) *option.integer = static_cast<int>(*value);
  };
  const long long initial = option.size ? static_cast<long long>(*option.size) : *option.integer;
  app.add_option_function<std::string>(option.flag, store, option.help + (": " + rule))
      ->type_name("N")
      ->default_str(initial < option.least ? "" : std::to_string(initial));
}

void add_text(CLI::App& app, const Option& option) {
  const auto store = [option](const std::string& text) {
    *option.text = option.choices.empty() ? text : choose(option.flag, option.choices, text);
  };
  const std::string choices = option.choices.empty() ? "" : ": " + listed(option.choices);
  app.add_option_function<std::string>(option.flag, store, option.help + choices)
      ->default_str(*option.text);
}

void add_shared_flags(CLI::App& app, CommandLine& line) {
  const auto store_variants = [&line](const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      line.chosen_variants.push_back(choose("--variant", line.variants, name));
    }
  };
  app.add_option_function<std::vector<std::string>>("--variant", store_variants,
                                                    "Run only these: " + listed(line.variants))
      ->delimiter(',')
      ->type_name("NAME");

  Option seed;
  seed.flag = "--seed";
  seed.help = "Seed of the random inputs";
  seed.size = &line.seed;
  seed.least = 0;
  seed.most = UINT32_MAX;
  add_number(app, seed);

  Option repeat;
  repeat.flag = "--repeat";
  repeat.help = "Timed runs of each variant";
  repeat.integer = &line.repeat;
  repeat.most = 10000;
  add_number(app, repeat);

  app.add_flag("--json", line.json, "Print one JSON object in place of the table");
}

}  // namespace

void parse_command_line(CommandLine& line, int argc, char** argv) {
  CLI::App app("Runs each variant and checks it against the CPU.", line.lesson);
  app.footer("Numbers may be typed as 1000000, 1e6, 1M, 1Mi, 2^20 or 2^20+1.");
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  for (const Option& option : line.options) {
    if (option.is_set) {
      app.add_flag(option.flag, *option.is_set, option.help);
    } else if (option.text) {
      add_text(app, option);
    } else {
      add_number(app, option);
    }
  }
  add_shared_flags(app, line);
  app.get_option("--variant")->take_all();
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    std::exit(app.exit(help));
  } catch (const CLI::ParseError& error) {
    std::cerr << line.lesson << ": " << error.what() << " (see --help)\n";
    std::exit(kExitUsage);
  }
}
