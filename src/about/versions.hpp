#pragma once

#include <string>

namespace starling::about {

/// What --version prints.
std::string versions();

}  // namespace starling::about
