#include "sandbox.h"

#include <map>

#include "course.h"

namespace {

bool is_inside(const fs::path& path, const fs::path& folder) {
  return (path.string() + "/").starts_with(folder.string() + "/");
}

std::vector<fs::path> hidden_folders(const fs::path& secret) {
  std::vector<fs::path> folders = {secret, project_folder(), build_folder(),
                                   fs::temp_directory_path()};
  if (const char* home = getenv("HOME"); home && *home) folders.emplace_back(home);
  for (const Exercise& exercise : exercises()) folders.push_back(exercise.folder);
  for (fs::path& folder : folders) folder = fs::weakly_canonical(fs::absolute(folder));
  return folders;
}

}  // namespace

Sandbox::Sandbox(const fs::path& secret) {
  const std::vector<std::string> tools = setting("tutor-tools");  // nvcc and the C++ compiler
  std::vector<fs::path> shown = {
      "/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"};
  std::string search_path;
  for (const fs::path tool : tools) {
    search_path += tool.parent_path().string() + ":";
    shown.push_back(fs::canonical(tool).parent_path().parent_path());
    shown.push_back(tool.parent_path());
  }
  for (const std::string& file : setting("tutor-runtime")) shown.emplace_back(file);

  // A map puts each folder before those inside it, which is the order that mounts need.
  std::map<fs::path, Words> mounts;
  for (const fs::path& path : shown) mounts[path] = {"--ro-bind-try", path, path};
  Words seals = {"--remount-ro", "/dev", "--remount-ro", "/"};
  for (const fs::path& folder : hidden_folders(secret)) {
    for (const fs::path& path : shown) {
      if (!is_inside(folder, path) || !fs::exists(folder)) continue;
      mounts[folder] = {"--tmpfs", folder};
      seals = Words{"--remount-ro", folder} + seals;
    }
  }

  common_ = split(
      "bwrap --unshare-all --unshare-user --disable-userns --cap-drop ALL --die-with-parent "
      "--new-session --clearenv --proc /proc --dev /dev --size 268435456 --tmpfs /tmp",
      " ");
  common_ = common_ + Words{"--setenv", "PATH", search_path + "/usr/bin:/bin"};
  for (const auto& [path, words] : mounts) common_ = common_ + words;
  common_ = common_ + Words{"--dir", kWorkFolder} + seals;
}

Words Sandbox::around(const fs::path& folder, bool writable) const {
  return common_ + Words{writable ? "--bind" : "--ro-bind",
                         folder,
                         kWorkFolder,
                         "--chdir",
                         kWorkFolder,
                         "prlimit",
                         "--nproc=64",
                         "--nofile=256"};
}

std::string Sandbox::problem() const {
  const ScratchFolder folder;
  const Finished run = run_process(around(folder.path(), false) + Words{"true"}, "/", "", 30);
  if (run.code == 0) return "";
  return run.err.empty() ? "bwrap was not found" : split(run.err, "\n")[0];
}
