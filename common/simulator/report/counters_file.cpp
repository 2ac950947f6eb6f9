#include "report/counters_file.h"

#include "base/text.h"
#include "report/escape.h"

namespace cudasim {
namespace {

constexpr std::string_view kArrayEnd = "\n]\n";

struct CounterField {
  const char* key;
  unsigned long long Counts::*count;
};

constexpr CounterField kCounterFields[] = {
    {"warp_instructions", &Counts::warp_instructions},
    {"lane_instructions", &Counts::lane_instructions},
    {"global_load_requests", &Counts::global_load_requests},
    {"global_load_sectors", &Counts::global_load_sectors},
    {"global_store_requests", &Counts::global_store_requests},
    {"global_store_sectors", &Counts::global_store_sectors},
    {"global_atomics", &Counts::global_atomics},
    {"shared_requests", &Counts::shared_requests},
    {"shared_wavefronts", &Counts::shared_wavefronts},
    {"bank_conflicts", &Counts::bank_conflicts},
};

// Numbers go through to_string, since the program may have set a locale that groups digits.
std::string json_members(const Counts& counts) {
  std::string members;
  for (const auto& [key, count] : kCounterFields) {
    members += std::string(", \"") + key + "\": " + std::to_string(counts.*count);
  }
  return members;
}

std::string json_array(Dim3 size) {
  using std::to_string;
  return "[" + to_string(size.x) + ", " + to_string(size.y) + ", " + to_string(size.z) + "]";
}

}  // namespace

CountersFile::CountersFile(const std::string& path) : file_("counters", path) {
  file_.write("[");
  file_.write_for_now(kArrayEnd);
}

void CountersFile::add(const LaunchReport& launch) {
  std::string object =
      text(empty_ ? "\n" : ",\n", "{\"kernel\": ", json_string(launch.kernel),
           ", \"grid\": ", json_array(launch.grid), ", \"block\": ", json_array(launch.block),
           ", \"findings\": ", std::to_string(launch.total.findings), json_members(launch.total),
           ", \"lines\": [");
  const char* separator = "\n";
  for (const auto& [line, counts] : launch.lines) {
    object += text(separator, "  {\"file\": ", json_string(line.file),
                   ", \"line\": ", std::to_string(line.number), json_members(counts), "}");
    separator = ",\n";
  }
  file_.write(object + "]}");
  file_.write_for_now(kArrayEnd);
  empty_ = false;
}

bool CountersFile::close() {
  file_.write(kArrayEnd);
  return file_.close();
}

}  // namespace cudasim
