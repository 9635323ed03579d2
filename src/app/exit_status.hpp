#pragma once

#include <exception>
#include <functional>
#include <new>

#include "cli/failure.hpp"
#include "comm/world.hpp"

namespace starling::app {

/// Runs `work`, reports its error once, and returns the exit status. An error of which the other ranks know
/// nothing would leave them waiting for ever, so that ends the job, after `await_turn`.
inline int status_after(
    const comm::World& world, const std::function<void()>& work,
    const std::function<void()>& await_turn = [] {}) {
  const auto abort = [&](const std::exception& error) {
    await_turn();
    cli::report(error);
    world.abort(cli::status_of(error));
  };
  try {
    work();
  } catch (const comm::SharedError& error) {
    if (world.rank() == 0) cli::report(error);
    return error.status();
  } catch (const std::bad_alloc&) {
    abort(world.out_of_memory());
  } catch (const std::exception& error) {
    abort(error);
  }
  return 0;
}

}  // namespace starling::app
