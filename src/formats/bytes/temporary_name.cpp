#include "formats/bytes/temporary_name.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <random>

namespace twinfold::detail {
namespace {

// A handler can take no lock, so the list has a fixed size. Names past it are only not listed.
std::array<std::atomic<const char*>, 64> listed_names;
std::atomic<int> removers;

}  // namespace

temporary_name::temporary_name(const std::filesystem::path& folder) {
  std::random_device random;
  path_ = folder / fmt::format(".twinfold-{:08x}{:08x}", random(), random());
  for (std::atomic<const char*>& place : listed_names) {
    const char* none = nullptr;
    if (!place.compare_exchange_strong(none, path())) continue;
    listing_ = &place;
    return;
  }
}

temporary_name::~temporary_name() {
  unlink(path());
  if (listing_ != nullptr) *listing_ = nullptr;
  while (removers != 0) continue;  // A handler on another thread may still be reading the name.
}

void temporary_name::remove_all() noexcept {
  ++removers;
  for (const char* path : listed_names)
    if (path != nullptr) unlink(path);
  --removers;
}

}  // namespace twinfold::detail
