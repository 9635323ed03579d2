#include "io/files/set_aside.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <system_error>

#include "base/error.hpp"

namespace starling::io {
namespace {

namespace fs = std::filesystem;

/// The folder in which a file's earlier_run_N lies, and the file's path from there.
struct Whereabouts {
  fs::path base, rest;
};

Whereabouts whereabouts_of(const fs::path& file) {
  const fs::path folder = fs::canonical(fs::absolute(file).parent_path());
  const fs::path inside = folder.lexically_relative(fs::canonical("."));
  if (*inside.begin() == "..") return {folder, file.filename()};
  return {{}, (inside / file.filename()).lexically_normal()};
}

}  // namespace

std::string set_aside(std::span<const fs::path> moved, std::span<const fs::path> copied) {
  std::set<fs::path> bases;
  for (const auto files : {moved, copied}) {
    for (const fs::path& file : files) bases.insert(whereabouts_of(file).base);
  }
  if (bases.empty()) return {};
  std::string name;
  const auto is_taken = [&](const fs::path& base) { return fs::exists(base / name); };
  for (int number = 1; name.empty() || std::ranges::any_of(bases, is_taken); ++number)
    name = fmt::format("earlier_run_{}", number);

  const auto put = [&](const fs::path& file, bool moves) {
    const auto [base, rest] = whereabouts_of(file);
    const fs::path target = base / name / rest;
    std::error_code fault;
    fs::create_directories(target.parent_path(), fault);
    if (!fault)
      moves ? fs::rename(file, target, fault) : fs::copy(file, target, fs::copy_options::recursive, fault);
    if (!fault) return;
    throw InputError(
        "Cannot set the earlier run's {} aside in {}: {}. Move it yourself, or use another folder.",
        file.string(), target.parent_path().string(), fault.message());
  };
  for (const fs::path& file : copied) put(file, false);
  for (const fs::path& file : moved) put(file, true);

  std::vector<std::string> folders;
  folders.reserve(bases.size());
  for (const fs::path& base : bases) folders.push_back((base / name).string());
  return fmt::format("The earlier outputs are set aside in {}.", fmt::join(folders, " and "));
}

}  // namespace starling::io
