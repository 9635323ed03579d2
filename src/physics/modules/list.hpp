#pragma once

#include <span>

#include "module/step_plan.hpp"

namespace starling::modules {

using engine::Module;

/// In the order in which they act.
std::span<const Module* const> built_in();

}  // namespace starling::modules
