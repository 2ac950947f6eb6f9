#include "files.h"

#include <iconv.h>
#include <unistd.h>

#include <clocale>
#include <cstring>
#include <cwchar>
#include <fstream>
#include <iterator>

#include "checker.h"

namespace {

constexpr size_t kMostAnswerBytes = 1 << 20;

std::string from_utf16(std::string text) {
  std::string converted(2 * text.size(), '\0');
  char *in = text.data(), *out = converted.data();
  size_t in_left = text.size(), out_left = converted.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  require(in_left == 0, "the file begins as UTF-16, but is not. Save it as UTF-8");
  converted.resize(converted.size() - out_left);
  return converted;
}

}  // namespace

std::string read_file(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw std::runtime_error("cannot read " + file.string() + ": " + strerror(errno));
  return {std::istreambuf_iterator<char>(stream), {}};
}

void write_file(const fs::path& file, const std::string& text) {
  fs::create_directories(fs::absolute(file).parent_path());
  const fs::path draft = file.string() + "." + std::to_string(getpid());
  std::ofstream stream(draft, std::ios::binary);
  stream << text;
  stream.close();
  if (!stream) throw std::runtime_error("cannot write " + file.string() + ": " + strerror(errno));
  fs::rename(draft, file);
}

fs::path numbered_copy_path(const fs::path& file, const fs::path& folder) {
  for (int number = 1;; ++number) {
    fs::path copy = folder / file.stem();
    copy += "." + std::to_string(number) + file.extension().string();
    if (!fs::exists(copy)) return copy;
  }
}

std::string read_answer(const fs::path& file) {
  require(fs::is_regular_file(file), "the answer is not an ordinary file");
  require(access(file.c_str(), R_OK) == 0, "the answer cannot be read: see its permissions");
  require(fs::file_size(file) <= kMostAnswerBytes, "the answer is larger than 1 MiB");
  std::string text = read_file(file);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) text = from_utf16(text);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return replaced(replaced(text, "\r\n", "\n"), "\r", "\n");
}

std::vector<std::string> split(const std::string& text, const std::string& separator) {
  std::vector<std::string> parts;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    parts.push_back(text.substr(start, end - start));
    start = end + separator.size();
  }
  return parts;
}

std::string replaced(const std::string& text, const std::string& from, const std::string& to) {
  std::string result;
  size_t start = 0;
  for (size_t at = 0; (at = text.find(from, start)) != std::string::npos;
       start = at + from.size()) {
    result.append(text, start, at - start).append(to);
  }
  return result.append(text, start);
}

std::string printable(const std::string& text) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  std::string result;
  for (size_t at = 0; at < text.size();) {
    std::mbstate_t state{};
    wchar_t code = 0;
    const size_t length = std::mbrtowc(&code, &text[at], text.size() - at, &state);
    const bool is_valid = length >= 1 && length <= 4 && code <= 0x10FFFF;
    const bool is_control = (code < ' ' && code != '\t' && code != '\n') ||
                            (code >= 0x7F && code < 0xA0) || code == 0xFFFE || code == 0xFFFF;
    result += is_valid && !is_control ? text.substr(at, length) : "?";
    at += is_valid ? length : 1;
  }
  uselocale(previous);
  return result;
}
