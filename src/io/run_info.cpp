#include "io/run_info.hpp"

namespace starling::io {

std::string_view version() { return STARLING_VERSION; }

}  // namespace starling::io
