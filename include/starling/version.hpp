#pragma once

#include <cstdint>
#include <string_view>

namespace starling {

inline constexpr std::string_view version = "0.1.0";

/// A snapshot's Header/FormatVersion. Raised whenever a dataset or an attribute is removed or changes its
/// meaning.
inline constexpr std::int32_t snapshot_format_version = 1;

}  // namespace starling
