// --json: the report as one object on one line, and nothing else on stdout.
#include <unistd.h>

#include <cmath>
#include <cstdio>

#include "report.h"
#include "text.h"

namespace {

int real_stdout = -1;

std::string quoted(const std::string& text) {
  std::string result = "\"";
  for (const unsigned char c : text) {
    result += c < ' ' || c == '"' || c == '\\' ? formatted("\\u%04x", c) : formatted("%c", c);
  }
  return result + '"';
}

std::string number(double value) {
  return std::isfinite(value) ? formatted("%.6g", value) : "null";
}
std::string measured(double value) { return value > 0 ? number(value) : "null"; }
std::string boolean(bool value) { return value ? "true" : "false"; }

class Object {
 public:
  Object& add(const std::string& key, const std::string& json) {
    members_ += (members_.empty() ? "" : ", ") + quoted(key) + ": " + json;
    return *this;
  }
  std::string json() const { return "{" + members_ + "}"; }

 private:
  std::string members_;
};

std::string counters_json(const SimulatorTotals& counters) {
  Object object;
  object.add("launches", std::to_string(counters.launches));
  for (const auto& [name, count] : kTrafficCounters)
    object.add(name, std::to_string(counters.*count));
  return object.json();
}

std::string row_json(const Report& report, const Row& row) {
  const char* const statuses[] = {"pass", "fail", "skipped"};
  Object object;
  object.add("name", quoted(row.name))
      .add("status", quoted(statuses[static_cast<int>(row.status)]))
      .add("vendor", boolean(row.vendor))
      .add("ms", measured(row.ms));
  if (!row.section.empty()) object.add("section", quoted(row.section));
  if (!row.reason.empty()) object.add("reason", quoted(row.reason));
  if (!row.note.empty()) object.add("note", quoted(row.note));
  if (row.status == Status::kSkipped) return object.add("error", "null").json();

  object.add("error", number(row.error))
      .add("worst", number(row.worst))
      .add("bound", number(row.bound))
      .add("end_to_end", boolean(row.end_to_end));
  if (report.simulated) {
    object.add("counters", counters_json(row.counters));
  } else {
    object.add("spread", number(row.spread))
        .add("gb_per_s", measured(row.gb_per_s()))
        .add("tflop_per_s", measured(row.tflop_per_s()))
        .add("cpu_ms", measured(row.cpu_ms))
        .add("share_of_vendor", measured(report.share_of_vendor(row)));
  }
  for (const Figure& figure : row.figures) object.add(figure.name, number(figure.value));
  return object.json();
}

std::string options_json(const CommandLine& line) {
  Object object;
  for (const Option& option : line.options) {
    const std::string name = std::string(option.flag).substr(2);
    if (option.size) object.add(name, std::to_string(*option.size));
    if (option.integer) object.add(name, std::to_string(*option.integer));
    if (option.text) object.add(name, quoted(*option.text));
    if (option.is_set) object.add(name, boolean(*option.is_set));
  }
  return object.add("seed", std::to_string(line.seed)).json();
}

}  // namespace

void begin_json() {
  fflush(stdout);
  real_stdout = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

void print_json(const CommandLine& line, const Report& report) {
  fflush(stdout);
  dup2(real_stdout, STDOUT_FILENO);
  close(real_stdout);

  std::string rows;
  for (const Row& row : report.rows) rows += (rows.empty() ? "" : ", ") + row_json(report, row);
  Object object;
  object.add("lesson", quoted(line.lesson))
      .add("device", quoted(report.device))
      .add("simulated", boolean(report.simulated))
      .add("options", options_json(line))
      .add("variants", "[" + rows + "]");
  puts(object.json().c_str());
}
