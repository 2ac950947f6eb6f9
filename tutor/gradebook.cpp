#include "gradebook.h"

#include <cctype>

#include "../common/text.h"

namespace {

// A spreadsheet reads "=1+1" as a formula and "007" as 7, even in quotes. An apostrophe stops that.
std::string text_cell(const std::string& text) {
  const auto first = static_cast<unsigned char>(text.empty() ? 'a' : text[0]);
  const bool is_plain = std::isalpha(first) || first >= 0x80;
  return (is_plain ? "\"" : "\"'") + replaced(text, "\"", "\"\"") + "\"";
}

std::string xml_text(const std::string& text) {
  std::string escaped = replaced(text, "&", "&amp;");
  escaped = replaced(replaced(escaped, "<", "&lt;"), ">", "&gt;");
  escaped = replaced(replaced(escaped, "\n", "&#10;"), "\t", "&#9;");
  return replaced(escaped, "\"", "&quot;");
}

}  // namespace

std::string Gradebook::csv() const {
  // Without the byte-order mark, Excel does not read the file as UTF-8.
  std::string text = "\xEF\xBB\xBFstudent,exercise,status,points,reason\r\n";
  for (size_t i = 0; i < marks.size(); ++i) {
    text += formatted("%s,\"%s\",%s,%d,%s\r\n", text_cell(students[i / exercises.size()]).c_str(),
                      exercises[i % exercises.size()].c_str(), marks[i].status(),
                      marks[i].verdict.passed, text_cell(marks[i].verdict.reason).c_str());
  }
  return text;
}

std::string Gradebook::junit() const {
  std::string text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n";
  const Mark* mark = marks.data();
  for (const std::string& student : students) {
    const std::string name = xml_text(student);
    std::string cases;
    size_t failures = 0;
    for (const std::string& exercise : exercises) {
      cases += formatted("    <testcase classname=\"%s\" name=\"%s\">", name.c_str(),
                         xml_text(exercise).c_str());
      if (!mark->verdict.passed) {
        ++failures;
        cases += formatted("<failure type=\"%s\" message=\"%s\">%s</failure>", mark->status(),
                           xml_text(mark->verdict.reason).c_str(),
                           xml_text(mark->verdict.details).c_str());
      }
      cases += "</testcase>\n";
      ++mark;
    }
    text += formatted(
        "  <testsuite name=\"%s\" tests=\"%zu\" failures=\"%zu\">\n"
        "    <properties><property name=\"seed\" value=\"%lu\"/></properties>\n%s  </testsuite>\n",
        name.c_str(), exercises.size(), failures, seed, cases.c_str());
  }
  return text + "</testsuites>\n";
}
