#include "analysis/report/picture_file.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "analysis/report/access_diagram.h"
#include "analysis/report/escape.h"
#include "analysis/report/estimate_table.h"
#include "base/text.h"
#include "memory/traffic.h"

namespace cudasim {
namespace {

// Together these keep a page under about 10 MB, however long the program runs.
constexpr size_t kMostGroups = 48;
constexpr long kMostGroupsPerKernel = 8;
constexpr size_t kMostDiagramsPerLine = 4;
constexpr size_t kMostDiagrams = 720;
constexpr size_t kMostRowsPerGroup = 600;
constexpr size_t kLongestLine = 300;

constexpr size_t kLongestName = 60;
constexpr u32 kContextLines = 3;
constexpr double kLeastShare = 0.02;

constexpr const char* kPageStart = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Memory traffic in the CUDA simulator</title>
<style>
:root { color-scheme: light dark; --rule: #8884; --faint: #7b8794; --poor: #f0803c44; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1200px; margin: 2em auto; padding: 0 1em; }
h2 { margin: 2em 0 0; font-family: ui-monospace, monospace; overflow-wrap: anywhere; }
p { max-width: 52em; }
.scroll { overflow-x: auto; margin-bottom: 1em; }
table { border-collapse: collapse; width: 100%; font-size: 13px; }
th { font-weight: 600; border-bottom: 1px solid var(--rule); vertical-align: bottom; }
th, td { padding: 0 .6em; text-align: right; font-variant-numeric: tabular-nums; }
td { vertical-align: top; }
tr:hover > td { background-color: #8881; }
.left, .code { text-align: left; }
th.left, .code { overflow-wrap: anywhere; }
.code { min-width: 24em; }
.code { font-family: ui-monospace, monospace; white-space: pre-wrap; tab-size: 4; width: 60%; }
.shape { text-align: left; white-space: nowrap; }
.share { float: right; font-family: system-ui, sans-serif; font-weight: 600; }
.faint { color: var(--faint); }
tr > td.poor { background-color: var(--poor); font-weight: 600; }
details { margin: .2em 0; }
summary { cursor: pointer; color: var(--faint); }
svg { max-width: 100%; height: auto; border: 1px solid var(--rule); border-radius: 6px; }
</style>
<h1>Memory traffic in the CUDA simulator</h1>
<p>A <b>request</b> is one warp's load or store. Global memory serves it in 32-byte <b>sectors</b>:
32 neighbouring floats take 4. Shared memory serves it in <b>wavefronts</b>, and each one more than
it needs is a <b>bank conflict</b>. Under a line are its costliest requests: click one to see it drawn. These are counts, not
times.</p>
)";

constexpr const char* kCountHeadings =
    "<th>Warp instructions<th>Active lanes<th>Global requests<th>Sectors per request"
    "<th>Shared requests<th>Wavefronts per request<th>Bank conflicts\n";

std::string ratio(u64 part, u64 whole) {
  if (whole == 0) return "";
  const u64 tenths = (20 * part + whole) / (2 * whole);
  return text(tenths / 10) + "." + text(tenths % 10);
}

std::string count_or_blank(u64 count) {
  std::string digits = count == 0 ? "" : text(count);
  for (size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, ",");
  return digits;
}

std::string cell(const std::string& content, bool poor = false) {
  return (poor ? "<td class=poor>" : "<td>") + content;
}

std::string count_cells(const Counts& counts, bool wastes_sectors) {
  const u64 requests = counts.global_load_requests + counts.global_store_requests;
  const u64 sectors = counts.global_load_sectors + counts.global_store_sectors;
  return cell(count_or_blank(counts.warp_instructions)) +
         cell(ratio(counts.lane_instructions, counts.warp_instructions)) +
         cell(count_or_blank(requests)) + cell(ratio(sectors, requests), wastes_sectors) +
         cell(count_or_blank(counts.shared_requests)) +
         cell(ratio(counts.shared_wavefronts, counts.shared_requests)) +
         cell(count_or_blank(counts.bank_conflicts), counts.bank_conflicts != 0) + "\n";
}

// Whether at least half of what a global request moves is not wanted, beyond one ragged sector.
bool is_wasteful(const AccessSample& access) {
  const u64 wanted = u64{access.bytes} * std::popcount(access.lanes);
  return !access.shared && access.cost > 2 && u64{access.cost} * kSectorBytes >= 2 * wanted;
}

struct LineDetail {
  Counts counts{};
  double time_share = 0;
  std::vector<const AccessSample*> accesses;  // the costliest first
};
using FileDetail = std::map<u32, LineDetail>;
using FileKey = std::pair<bool, std::string>;  // sorts the user's files before a library's

// An unrolled loop repeats an access many times. Those with the same summary are drawn once.
std::map<FileKey, FileDetail> details_of(const LaunchReport& launch) {
  std::map<FileKey, FileDetail> files;
  for (const auto& [line, counts] : launch.lines) {
    add_counts(files[{line.in_library, line.file}][line.number].counts, counts);
  }
  if (launch.estimate) {
    for (const auto& [line, share] : launch.estimate->lines) {
      files[{line.in_library, line.file}][line.number].time_share = share;
    }
  }
  for (const AccessSample& access : launch.samples) {
    auto& kept = files[{access.line.in_library, access.line.file}][access.line.number].accesses;
    const std::string summary = access_summary(access);
    const auto alike = [&](const AccessSample* other) { return access_summary(*other) == summary; };
    const auto cheaper = [&](const AccessSample* other) { return other->cost < access.cost; };
    if (std::any_of(kept.begin(), kept.end(), alike)) continue;
    kept.insert(std::find_if(kept.begin(), kept.end(), cheaper), &access);
    if (kept.size() > kMostDiagramsPerLine) kept.pop_back();
  }
  return files;
}

std::string note_row(const std::string& markup) {
  return "<tr><td><td class='left faint' colspan=8>" + markup + "\n";
}

// What one group may still add to the page.
struct Allowance {
  size_t rows = kMostRowsPerGroup;
  size_t diagrams = 0;
  // Otherwise only costly accesses start unfolded, so the source stays legible.
  bool all_open = false;
};

// A bar behind the source, as long as the line's share of the estimated time.
std::string code_cell(double time_share) {
  if (time_share < kLeastShare) return "<td class=code>";
  return text("<td class=code style='background: linear-gradient(90deg, var(--poor) ",
              percent(time_share), ", transparent 0)'><span class=share>", percent(time_share),
              " of the time</span>");
}

std::string source_row(u32 number, const std::string& source, const LineDetail& detail,
                       Allowance& left) {
  const bool wasteful =
      std::any_of(detail.accesses.begin(), detail.accesses.end(),
                  [](const AccessSample* access) { return is_wasteful(*access); });
  std::string row =
      text("<tr><td class=faint>", number, code_cell(detail.time_share),
           markup_text(source.substr(0, kLongestLine)), source.size() > kLongestLine ? "…" : "",
           count_cells(detail.counts, wasteful));
  for (const AccessSample* access : detail.accesses) {
    const std::string summary = markup_text(access_summary(*access));
    if (left.diagrams == 0) {
      row += note_row(summary);
      continue;
    }
    --left.diagrams;
    const bool open = left.all_open || is_wasteful(*access) ||
                      (access->shared && detail.counts.bank_conflicts != 0);
    row += text("<tr><td><td class=left colspan=8><details", open ? " open" : "", "><summary>",
                summary, "</summary>\n", access_diagram(*access), "</details>\n");
  }
  return row;
}

bool is_blank(const std::vector<std::string>& source, u32 number) {
  return number < 1 || number > source.size() || source[number - 1].empty();
}

// The lines that ran, with a few on either side as far as a blank one.
std::string source_table(const std::string& file, const FileDetail& details, Allowance& left) {
  const std::vector<std::string>& source = lines_of(file);
  std::set<u32> shown;
  for (const auto& [number, detail] : details) {
    shown.insert(number);
    if (number == 0) continue;
    for (u32 i = 1; i <= kContextLines && !is_blank(source, number - i); ++i)
      shown.insert(number - i);
    for (u32 i = 1; i <= kContextLines && !is_blank(source, number + i); ++i)
      shown.insert(number + i);
  }
  std::string table =
      text("<div class=scroll><table>\n<tr><th><th class=left>",
           file.empty() ? "Code without line information" : markup_text(file), kCountHeadings);
  for (u32 number : shown) {
    if (left.rows == 0) return table + note_row("Further lines are left out.") + "</table></div>\n";
    --left.rows;
    if (number != *shown.begin() && !shown.contains(number - 1)) {
      table +=
          note_row(shown.contains(number - 2) && is_blank(source, number - 1) ? "&nbsp;" : "⋮");
    }
    const auto detail = details.find(number);
    table += source_row(number, is_blank(source, number) ? "" : source[number - 1],
                        detail != details.end() ? detail->second : LineDetail{}, left);
  }
  return table + "</table></div>\n";
}

// A library's kernel may have a name of a thousand characters, mostly namespaces and arguments.
std::string short_name(const std::string& kernel) {
  if (kernel.size() <= kLongestName) return markup_text(kernel);
  const std::string base = kernel.substr(0, kernel.find('<'));
  const std::string name = base.substr(base.rfind(':') + 1) + (base != kernel ? "<…>" : "");
  return text("<span title='", markup_text(kernel), "'>", markup_text(name), "</span>");
}

std::string shape_text(const LaunchReport& launch) {
  return "grid " + launch.grid.text() + ", block " + launch.block.text();
}

std::string time_text(const LaunchReport& launch) {
  return launch.estimate ? duration_text(launch.estimate->us) : "";
}

std::string group_section(const LaunchGroup& group, size_t diagrams) {
  const LaunchReport& launch = group.launch;
  const std::string number = text(group.first_number);
  const std::string name = short_name(launch.kernel);
  std::string section = text("<section id=launch-", number, ">\n<h2>", name, "</h2>\n<p>Launch ",
                             number, ": ", shape_text(launch), ".");
  if (group.repeats > 1) section += text(" ", group.repeats, " launches had these same counts.");
  if (launch.total.findings != 0) section += " <b>It has findings: see the program's stderr.</b>";
  section += "</p>\n";
  if (const auto& estimate = launch.estimate) {
    section += text("<p>An estimated <b>", duration_text(estimate->us), "</b>, at ",
                    percent(estimate->occupancy), " occupancy and ", estimate->registers,
                    " registers a thread. Limited by <b>", markup_text(estimate->limit), "</b>.",
                    estimate->ran_in_full ? ""
                                          : " Only a sample of its blocks ran, so it has no "
                                            "counts, and its results were not computed or checked.",
                    "</p>\n");
  }
  Allowance left{.diagrams = diagrams, .all_open = launch.samples.size() <= kMostDiagramsPerLine};
  for (const auto& [file, details] : details_of(launch)) {
    section += source_table(file.second, details, left);
  }
  return section + "</section>\n";
}

std::string estimates_overview(const std::vector<LaunchGroup>& groups) {
  std::string rows;
  for (const auto& [launch, first_number, repeats] : groups) {
    if (!launch.estimate) continue;
    rows += text("<tr><td>", first_number, "<td class=left><a href='#launch-", first_number, "'>",
                 short_name(launch.kernel), "</a><td>", duration_text(launch.estimate->us), "<td>",
                 percent(launch.estimate->occupancy), "<td class=left>",
                 markup_text(launch.estimate->limit), "\n");
  }
  if (rows.empty()) return "";
  return text(
      "<p>Times are estimates for ", estimated_card_text(),
      ", with cold caches, and not measurements.</p>\n",
      "<div class=scroll><table>\n<tr><th>Launch<th class=left>Kernel<th>Estimate<th>Occupancy",
      "<th class=left>Limited by\n", rows, "</table></div>\n");
}

std::string overview(const std::vector<LaunchGroup>& groups) {
  if (groups.empty()) return "<p>The program launched no kernel.</p>\n";
  std::string table = text("<div class=scroll><table>\n<tr><th>Launch<th class=left>Kernel",
                           "<th class=left>Shape<th>Times run", kCountHeadings);
  for (const auto& [launch, first_number, repeats] : groups) {
    const std::string number = text(first_number);
    const bool wasteful = std::any_of(launch.samples.begin(), launch.samples.end(), is_wasteful);
    table += text("<tr><td>", number, "<td class=left><a href='#launch-", number, "'>",
                  short_name(launch.kernel), "</a><td class=shape>", shape_text(launch), "<td>",
                  count_or_blank(repeats), count_cells(launch.total, wasteful));
  }
  return table + "</table></div>\n";
}

}  // namespace

PictureFile::PictureFile(const std::string& path) : file_("picture", path) {
  file_.write(kPageStart);
  file_.write_for_now("<p>The program did not reach its end.</p>\n");
}

void PictureFile::add(const LaunchReport& launch) {
  ++launches_;
  long same_kernel = 0;
  for (LaunchGroup& group : groups_) {
    if (group.launch.kernel != launch.kernel) continue;
    ++same_kernel;
    if (std::memcmp(&group.launch.total, &launch.total, sizeof(Counts)) == 0 &&
        shape_text(group.launch) == shape_text(launch) &&
        time_text(group.launch) == time_text(launch)) {
      ++group.repeats;
      return;
    }
  }
  if (groups_.size() < kMostGroups && same_kernel < kMostGroupsPerKernel) {
    groups_.push_back({launch, launches_});
  } else {
    ++left_out_;
  }
}

bool PictureFile::close() {
  file_.write(estimates_overview(groups_) + overview(groups_));
  if (left_out_ != 0) {
    file_.write(text("<p>Launches left out: ", count_or_blank(left_out_), ". This page holds ",
                     kMostGroups, " that differ, and ", kMostGroupsPerKernel,
                     " of any one kernel; <code>--counters</code> lists them all.</p>\n"));
  }
  for (const LaunchGroup& group : groups_) {
    file_.write(group_section(group, kMostDiagrams / groups_.size()));
  }
  file_.write("<p class=faint>Drawn from a run in the simulator, not on a GPU.</p>\n</html>\n");
  return file_.close();
}

}  // namespace cudasim
