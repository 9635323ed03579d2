#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "coulomb/charges.hpp"

namespace {

std::atomic<long> allocations = 0;

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t size, std::align_val_t alignment) {
  ++allocations;
  const auto unit = static_cast<std::size_t>(alignment);
  return std::aligned_alloc(unit, (size / unit + 1) * unit);
}
[[gnu::noinline]] void* operator new(std::size_t size) { return operator new(size, std::align_val_t{16}); }
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

/// The large arrays are mapped, and then opened with this.
extern "C" int mprotect(void* addr, std::size_t len, int prot) noexcept {
  ++allocations;
  return static_cast<int>(syscall(SYS_mprotect, addr, len, prot));
}

namespace starling::test {
namespace {

TEST(Coulomb, AllocatesOnlyInTheFirstSolve) {
  for (const Coulomb::Options& options :
       {Coulomb::Options{.tolerance = 1e-4, .box = 1, .team = {.threads = 3}},
        {.tolerance = 1e-3},
        {.octree = {{0, 3, 1}}, .team = {.threads = 2}}}) {
    Charges charges = make_charges("uniform", 20, true);
    Solution found(charges.size());
    Random random(3);
    Coulomb solver(options);
    for (int step = 0; step < 20; ++step) {
      for (double& x : charges.positions) x = std::fmod(x + random.real(0, 0.02), 1);
      const long before = allocations;
      solver.solve(charges.positions, charges.values, {found.potential, found.field, found.force});
      ASSERT_EQ(allocations > before, step == 0) << step;
    }
  }
}

}  // namespace
}  // namespace starling::test
