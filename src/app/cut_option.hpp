#pragma once

#include "cli/choice.hpp"
#include "domain/parallel_options.hpp"

namespace starling::app {

inline void add_cut_option(CLI::App& command, engine::Cut& cut) {
  static constexpr cli::Names<engine::Cut, 3> names{
      {{"metis", engine::Cut::metis}, {"curve", engine::Cut::curve}, {"grid", engine::Cut::grid}}};
  cli::add_choice(command, "--partition", cut, names, "How the work is assigned to ranks");
}

}  // namespace starling::app
