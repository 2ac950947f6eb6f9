// Reads a whole number as people type sizes: 1000000, 1e6, 1M, 2.5k, 64Mi, 2^20 or 2^20+1.
#pragma once

#include <cmath>
#include <cstdlib>
#include <map>
#include <optional>
#include <regex>
#include <string>

// Empty if the text is anything else, or is above 2^53, where a double starts to skip integers.
inline std::optional<long long> parse_size(const std::string& text) {
  static const std::regex kSyntax(
      R"((\d+(?:\.\d+)?(?:[eE]\+?\d+)?)(?:\^(\d+))?([kKMG]i?)?([+-]\d+)?)");
  static const std::map<std::string, double> kUnits = {
      {"", 1},      {"k", 1e3},   {"K", 1e3},      {"M", 1e6},     {"G", 1e9},
      {"ki", 1024}, {"Ki", 1024}, {"Mi", 1 << 20}, {"Gi", 1 << 30}};
  constexpr size_t kLongestText = 40;
  std::smatch parts;
  if (text.size() > kLongestText || !std::regex_match(text, parts, kSyntax)) return std::nullopt;

  const auto number = [&](int part) { return std::strtold(parts.str(part).c_str(), nullptr); };
  const long double power = parts[2].matched ? std::pow(number(1), number(2)) : number(1);
  const long double value = power * kUnits.at(parts.str(3)) + number(4);
  const long double whole = std::round(value);
  // 1.1k is whole although 1.1 has no exact binary form.
  if (!(std::fabs(value) <= 0x1p53L) || std::fabs(value - whole) > 1e-9L) return std::nullopt;
  return static_cast<long long>(whole);
}
