#include "program/source_line.h"

#include <fstream>
#include <map>
#include <mutex>

namespace cudasim {

bool is_library_header(const std::string& file) {
  const size_t include = file.rfind("/include/");
  if (include == std::string::npos) return false;
  // NVIDIA's installers and conda both keep the toolkit's headers in targets/PLATFORM/include.
  const size_t targets = file.rfind("/targets/", include);
  const bool in_toolkit = targets != std::string::npos && file.find('/', targets + 9) == include;
  return in_toolkit || file.starts_with("/usr/include/") || file.starts_with("/usr/lib/") ||
         file.starts_with(CUDASIM_TOOLKIT_INCLUDE) ||
         file.find("/bin/../include/") != std::string::npos ||
         file.find("/include/c++/") != std::string::npos;
}

const std::vector<std::string>& lines_of(const std::string& file) {
  static auto* const files = new std::map<std::string, std::vector<std::string>>;
  static auto* const lock = new std::mutex;
  const std::scoped_lock held(*lock);
  const auto [entry, is_new] = files->try_emplace(file);
  if (!is_new) return entry->second;
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    if (line.ends_with('\r')) line.pop_back();
    if (entry->second.empty() && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    entry->second.push_back(line);
  }
  return entry->second;
}

}  // namespace cudasim
