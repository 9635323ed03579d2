#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <system_error>
#include <vector>

// What Linux does with pages. hwloc can neither move nor locate a list of them. Nodes have the system's
// numbers, and ranges start at a page.
namespace starling::numa::kernel {

inline constexpr std::size_t huge_page = std::size_t{2} << 20U;
std::size_t page();

/// Pages not yet touched will come from `node` while it has room.
std::error_code prefer(std::span<std::byte> range, int node);

/// Pages not yet touched will come from the nodes in turn.
std::error_code interleave(std::span<std::byte> range, std::span<const int> nodes);

/// Whether pages not yet touched will be huge.
std::error_code advise_huge(std::span<std::byte> range, bool huge);

/// Turns the huge page at `address` into small ones, or small ones into a huge one. Contents are kept.
void split(std::uintptr_t address);
std::error_code collapse(std::uintptr_t address);

/// The node of each page: negative if it is untouched, or if the system does not tell.
std::vector<int> locate(std::span<const std::uintptr_t> pages);
std::error_code move(std::span<const std::uintptr_t> pages, std::span<const int> nodes);

/// The bytes on huge pages in the mappings that hold any of these pages, which are in rising order.
std::size_t huge_bytes_around(std::span<const std::uintptr_t> pages);

/// What could be allocated now without swapping, within the limits of the process and its control groups.
std::size_t available_bytes();

}  // namespace starling::numa::kernel
