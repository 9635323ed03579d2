#include "numa/kernel_calls.hpp"

#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>

namespace starling::numa::kernel {
namespace {

/// MADV_COLLAPSE, which Linux has had since 6.1 and the C library names only later.
constexpr int advice_collapse = 25;

std::error_code outcome(long status) { return {status < 0 ? errno : 0, std::generic_category()}; }

std::error_code set_policy(std::span<std::byte> range, int mode, std::span<const int> nodes) {
  constexpr std::size_t bits = std::numeric_limits<unsigned long>::digits;
  std::vector<unsigned long> mask(std::ranges::max(nodes) / bits + 1);
  for (const int node : nodes) mask[node / bits] |= 1UL << (node % bits);
  // The kernel reads one bit less than it is told.
  return outcome(
      syscall(SYS_mbind, range.data(), range.size(), mode, mask.data(), mask.size() * bits + 1, 0));
}

/// The least limit on the way up from a control group, in either version's files. "max" is no number.
std::size_t group_limit(const std::string& membership) {
  const bool unified = membership.starts_with("0::");
  std::size_t least = std::numeric_limits<std::size_t>::max();
  if (!unified && membership.find(":memory:") == std::string::npos) return least;
  const std::filesystem::path root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
  for (std::filesystem::path group = membership.substr(membership.find('/') + 1);;
       group = group.parent_path()) {
    std::ifstream file(root / group / (unified ? "memory.max" : "memory.limit_in_bytes"));
    if (std::size_t limit = 0; file >> limit) least = std::min(least, limit);
    if (group.empty()) return least;
  }
}

}  // namespace

std::size_t page() {
  static const auto size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return size;
}

std::error_code prefer(std::span<std::byte> range, int node) {
  return set_policy(range, MPOL_PREFERRED, {&node, 1});
}

std::error_code interleave(std::span<std::byte> range, std::span<const int> nodes) {
  return set_policy(range, MPOL_INTERLEAVE, nodes);
}

std::error_code advise_huge(std::span<std::byte> range, bool huge) {
  return outcome(madvise(range.data(), range.size(), huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE));
}

// Advice about a part of a huge page splits it, and this advice has no other effect to speak of.
void split(std::uintptr_t address) { syscall(SYS_madvise, address, page(), MADV_COLD); }

std::error_code collapse(std::uintptr_t address) {
  return outcome(syscall(SYS_madvise, address, huge_page, advice_collapse));
}

std::vector<int> locate(std::span<const std::uintptr_t> pages) {
  std::vector<int> nodes(pages.size(), -1);
  syscall(SYS_move_pages, 0, pages.size(), pages.data(), nullptr, nodes.data(), 0);
  return nodes;
}

std::error_code move(std::span<const std::uintptr_t> pages, std::span<const int> nodes) {
  std::vector<int> status(pages.size());
  return outcome(
      syscall(SYS_move_pages, 0, pages.size(), pages.data(), nodes.data(), status.data(), MPOL_MF_MOVE));
}

std::size_t huge_bytes_around(std::span<const std::uintptr_t> pages) {
  std::ifstream mappings("/proc/self/smaps");
  std::size_t total = 0;
  bool holds_any = false;
  for (std::string line; std::getline(mappings, line);) {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel wrote them.
    if (std::sscanf(line.c_str(), "%" SCNxPTR "-%" SCNxPTR, &begin, &end) == 2) {
      holds_any = std::ranges::lower_bound(pages, begin) != std::ranges::lower_bound(pages, end);
    } else if (holds_any && line.starts_with("AnonHugePages:")) {
      total += 1024 * std::stoull(line.substr(line.find(':') + 1));
    }
  }
  return total;
}

std::size_t available_bytes() {
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  std::size_t least = address_space.rlim_cur;
  std::ifstream figures("/proc/meminfo");
  for (std::string line; std::getline(figures, line);) {
    if (!line.starts_with("MemAvailable:")) continue;
    least = std::min<std::size_t>(least, 1024 * std::stoull(line.substr(line.find(':') + 1)));
  }
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) least = std::min(least, group_limit(line));
  return least;
}

}  // namespace starling::numa::kernel
