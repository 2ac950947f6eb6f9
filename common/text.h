// printf into a string.
#pragma once

#include <cstdarg>
#include <cstdio>
#include <string>

__attribute__((format(printf, 1, 2))) inline std::string formatted(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  std::string text(vsnprintf(nullptr, 0, format, arguments), '\0');
  va_end(arguments);
  va_start(arguments, format);
  vsnprintf(text.data(), text.size() + 1, format, arguments);
  va_end(arguments);
  return text;
}
