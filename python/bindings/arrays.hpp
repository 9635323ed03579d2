#pragma once

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>

#include <span>

#include "starling/team.hpp"

// What the modules share. The package converts what users give into these types.
namespace starling::bindings {

template <class T>
using Array = nanobind::ndarray<T, nanobind::c_contig, nanobind::device::cpu>;

template <class T>
std::span<T> span_of(const Array<T>& array) {
  return {array.data(), array.size()};
}

/// Threads, pinning, stealing, memory and huge pages.
using TeamNumbers = std::array<unsigned, 5>;

inline Team team_of(const TeamNumbers& numbers) {
  return {numbers[0], static_cast<Team::Pinning>(numbers[1]), static_cast<Team::Stealing>(numbers[2]),
          static_cast<Team::Memory>(numbers[3]), numbers[4] != 0};
}

}  // namespace starling::bindings
