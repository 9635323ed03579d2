#include "numa/memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <utility>

#include "base/sort_unique.hpp"
#include "numa/kernel_calls.hpp"
#include "numa/machine.hpp"

namespace starling::numa {
namespace {

constexpr int any_node = -1;
constexpr std::string_view policy_words = "to place memory", huge_words = "huge pages";

std::size_t unit_of(Placement placement) { return placement.huge_pages ? kernel::huge_page : kernel::page(); }

}  // namespace

/// The part of a piece that lies on one page, and the node where it belongs.
struct Memory::Share {
  std::uintptr_t page;
  std::uint32_t bytes;
  int node;
};

Memory::Memory(Placement usual, Nodes nodes, bool quiet)
    : usual_(usual), nodes_(std::move(nodes)), said_policy_(quiet), said_huge_(quiet) {}

Policy Memory::in_effect(Policy policy) const {
  return policy != Policy::interleave && nodes_.of_worker.empty() ? Policy::first_touch : policy;
}

/// Reading the topology takes milliseconds, which an unpinned team is spared until it interleaves.
const std::vector<int>& Memory::mask_nodes() const {
  if (nodes_.of_mask.empty()) nodes_.of_mask = Machine().system_nodes();
  return nodes_.of_mask;
}

std::vector<int> Memory::worker_nodes() const {
  std::vector<int> nodes = nodes_.of_worker;
  sort_unique(nodes);
  return nodes;
}

std::size_t Memory::copies(Policy policy) const {
  return in_effect(policy) == Policy::replicate ? worker_nodes().size() : 1;
}

void Memory::note(std::error_code refusal, std::string_view what, bool& said) const {
  if (!refusal || std::exchange(said, true)) return;
  fmt::print(stderr, "starling: warning: the system refuses {} ({}). Going on without.\n", what,
             refusal.message());
}

Copies Memory::allocate(std::size_t bytes, Placement placement) const {
  Copies made{.policy = in_effect(placement.policy), .mappings = {}, .of_worker = {}};
  if (bytes == 0) return made;
  placement.huge_pages = placement.huge_pages && bytes >= kernel::huge_page / 2;
  const std::size_t unit = unit_of(placement);
  for (std::size_t copy = 0; copy < copies(made.policy); ++copy) {
    const std::error_code refusal =
        kernel::advise_huge(made.mappings.emplace_back(bytes, unit).bytes(), placement.huge_pages);
    if (placement.huge_pages) note(refusal, huge_words, said_huge_);
  }
  if (made.policy == Policy::first_touch || mask_nodes().size() == 1) return made;

  const std::span<std::byte> whole = made.mappings[0].bytes();
  if (made.policy == Policy::interleave) {
    note(kernel::interleave(whole, mask_nodes()), policy_words, said_policy_);
  } else if (made.policy == Policy::local) {
    const std::size_t workers = nodes_.of_worker.size();
    const auto cut = [&](std::size_t worker) {
      return (whole.size() / unit * worker + workers / 2) / workers * unit;
    };
    for (std::size_t worker = 0; worker < workers; ++worker) {
      note(
          kernel::prefer(whole.subspan(cut(worker), cut(worker + 1) - cut(worker)), nodes_.of_worker[worker]),
          policy_words, said_policy_);
    }
  } else {
    const std::vector<int> nodes = worker_nodes();
    for (std::size_t copy = 0; copy < nodes.size(); ++copy) {
      note(kernel::prefer(made.mappings[copy].bytes(), nodes[copy]), policy_words, said_policy_);
    }
    for (const int node : nodes_.of_worker) {
      made.of_worker.push_back(static_cast<unsigned>(std::ranges::find(nodes, node) - nodes.begin()));
    }
  }
  return made;
}

/// In rising order of pages, and of size within one.
std::vector<Memory::Share> Memory::shares(std::span<const Piece> pieces, Policy asked) const {
  const Policy policy = in_effect(asked);
  std::vector<Share> all;
  for (const Piece& piece : pieces) {
    const auto begin = reinterpret_cast<std::uintptr_t>(piece.bytes.data());
    const std::uintptr_t end = begin + piece.bytes.size();
    for (std::uintptr_t from = begin, to = 0; from < end; from = to) {
      const std::uintptr_t page = from - from % kernel::page();
      to = std::min(end, page + kernel::page());
      const double along =
          static_cast<double>(std::midpoint(from, to) - begin) / static_cast<double>(end - begin);
      const double home = piece.first_home + along * (piece.last_home - piece.first_home);
      int node = any_node;
      if (policy == Policy::interleave) {
        node = mask_nodes()[page / kernel::page() % mask_nodes().size()];
      } else if (policy != Policy::first_touch) {
        node = nodes_.of_worker[worker_at(home, nodes_.of_worker.size())];
      }
      all.push_back({page, static_cast<std::uint32_t>(to - from), node});
    }
  }
  std::ranges::sort(all, {}, [](const Share& share) { return std::pair(share.page, share.bytes); });
  return all;
}

bool Memory::moves_pages() const {
  return in_effect(usual_.policy) != Policy::first_touch && mask_nodes().size() > 1;
}

void Memory::settle(std::span<const Piece> pieces) const {
  if (!settles()) return;
  const bool moves = moves_pages();

  // A page that several pieces share goes with the one that has most of it.
  std::vector<std::uintptr_t> pages;
  std::vector<int> wanted;
  for (const Share& share : shares(pieces, usual_.policy)) {
    if (pages.empty() || pages.back() != share.page) {
      pages.push_back(share.page);
      wanted.emplace_back();
    }
    wanted.back() = share.node;
  }

  // A huge page moves whole, so only a stretch that belongs on one node may be one.
  std::vector<std::uintptr_t> to_collapse;
  for (std::size_t first = 0, last = 0; first < pages.size(); first = last) {
    const std::uintptr_t stretch = pages[first] - pages[first] % kernel::huge_page;
    while (last < pages.size() && pages[last] < stretch + kernel::huge_page) ++last;
    const std::span nodes = std::span(wanted).subspan(first, last - first);
    const bool may_be_huge = usual_.huge_pages && 2 * nodes.size() * kernel::page() >= kernel::huge_page;
    if (may_be_huge && usual_.policy == Policy::interleave) {
      std::ranges::fill(nodes, mask_nodes()[to_collapse.size() % mask_nodes().size()]);
    }
    if (std::ranges::count(nodes, nodes[0]) != std::ssize(nodes)) {
      kernel::split(pages[first]);
    } else if (may_be_huge) {
      to_collapse.push_back(stretch);
    }
  }

  // Moving stalls every processor even when nothing is out of place, and looking does not.
  const std::vector<int> found = moves ? kernel::locate(pages) : wanted;
  std::vector<std::pair<int, std::uintptr_t>> strays;
  for (std::size_t i = 0; i < pages.size(); ++i) {
    if (found[i] != wanted[i]) strays.emplace_back(wanted[i], pages[i]);
  }
  std::ranges::sort(strays);  // The kernel moves a run of pages for one node at once.
  pages.resize(strays.size());
  wanted.resize(strays.size());
  for (std::size_t i = 0; i < strays.size(); ++i) std::tie(wanted[i], pages[i]) = strays[i];
  if (!strays.empty()) note(kernel::move(pages, wanted), policy_words, said_policy_);

  // A stretch at the end of the heap is refused because it is partly unmapped, which is not worth a word.
  std::error_code refusal;
  std::size_t refused = 0;
  for (const std::uintptr_t stretch : to_collapse) {
    if (const std::error_code error = kernel::collapse(stretch)) refusal = error, ++refused;
  }
  if (refused > 2 && refused == to_collapse.size()) note(refusal, huge_words, said_huge_);
}

Census Memory::count(std::span<const Share> shares, Policy policy) const {
  std::vector<std::uintptr_t> pages(shares.size());
  std::ranges::transform(shares, pages.begin(), &Share::page);
  const std::vector<int> found = kernel::locate(pages);

  Census census{.policy = policy, .on_node = {}};
  std::size_t placed = 0;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    census.total += shares[i].bytes;
    if (found[i] < 0) continue;
    placed += shares[i].bytes;
    census.on_node[found[i]] += shares[i].bytes;
    if (shares[i].node == found[i] || shares[i].node == any_node) census.in_place += shares[i].bytes;
  }
  if (policy == Policy::interleave) {
    // Which node starts the round is the kernel's choice. What counts is that each has its part.
    census.in_place = 0;
    for (const int node : mask_nodes()) {
      const auto held = census.on_node.find(node);
      if (held != census.on_node.end())
        census.in_place += std::min(held->second, placed / mask_nodes().size());
    }
  }
  census.huge = std::min(placed, kernel::huge_bytes_around(pages));
  return census;
}

Census Memory::census(std::span<const Piece> pieces) const {
  const Policy policy = in_effect(usual_.policy == Policy::replicate ? Policy::local : usual_.policy);
  return count(shares(pieces, usual_.policy), policy);
}

Census Memory::census(const Copies& copies) const {
  std::vector<Piece> pieces;
  pieces.reserve(copies.mappings.size());
  for (const Mapping& mapping : copies.mappings) pieces.push_back({mapping.bytes()});
  for (std::size_t worker = 0; worker < copies.of_worker.size(); ++worker) {
    Piece& piece = pieces[copies.of_worker[worker]];
    piece.first_home = piece.last_home =
        (static_cast<float>(worker) + 0.5F) / static_cast<float>(copies.of_worker.size());
  }
  return count(shares(pieces, copies.policy), copies.policy);
}

}  // namespace starling::numa
