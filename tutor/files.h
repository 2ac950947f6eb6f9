// Whole files in and out, and text that is safe to show. Errors are thrown.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace fs = std::filesystem;

std::string read_file(const fs::path& file);
// Replaces the file in one step, so that an interruption leaves the old one.
void write_file(const fs::path& file, const std::string& text);
// The first of FOLDER/name.1.ext, FOLDER/name.2.ext and so on that is free, for a file name.ext.
fs::path numbered_copy_path(const fs::path& file, const fs::path& folder);

// An answer as UTF-8 with plain line ends, however its editor saved it. Throws a Failure if it is
// not an ordinary file of a sensible size.
std::string read_answer(const fs::path& file);

std::vector<std::string> split(const std::string& text, const std::string& separator);
std::string replaced(const std::string& text, const std::string& from, const std::string& to);
// Valid UTF-8 with no control characters but tab and line feed: the rest become "?".
std::string printable(const std::string& text);
