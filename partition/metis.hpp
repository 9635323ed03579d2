#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "partition/partition.hpp"

namespace starling::partition {

/// How far a part may exceed the mean. Excess work is lost time on every rank; excess memory rarely hurts.
inline constexpr double work_slack = 0.03;
inline constexpr double memory_slack = 0.25;

enum class Method : std::uint8_t { k_way, recursive };

/// METIS's cut into two parts or more, or nothing if it fails or leaves a part empty. The balance is the
/// caller's to check.
std::optional<std::vector<int>> cut_with_metis(const CellGraph& graph, int parts, Method method);

}  // namespace starling::partition
