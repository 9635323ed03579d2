#include "numa/mapping.hpp"

#include <sys/mman.h>

#include "base/error.hpp"
#include "numa/kernel_calls.hpp"

namespace starling::numa {

Mapping::Mapping(std::size_t bytes, std::size_t page) {
  if (bytes == 0) return;
  const auto refuse = [&] {
    throw RunError("The system refused {:.0f} MB of memory.", static_cast<double>(bytes) / 1e6);
  };
  const std::size_t size = (bytes + page - 1) / page * page;
  std::size_t room = size + kernel::huge_page;
  if (room < bytes) refuse();
  void* start = mmap(nullptr, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) refuse();
  reserved_ = {start, Unmap{room}};

  std::align(kernel::huge_page, size, start, room);
  if (mprotect(start, size, PROT_READ | PROT_WRITE) != 0) refuse();
  usable_ = {static_cast<std::byte*>(start), size};
}

void Mapping::Unmap::operator()(void* start) const { munmap(start, size); }

}  // namespace starling::numa
