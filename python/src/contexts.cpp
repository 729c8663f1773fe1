#include "contexts.hpp"

#include <unistd.h>

#include <algorithm>
#include <list>
#include <tuple>
#include <utility>

namespace twinfold::python {
namespace {

constexpr std::size_t most_kept = 4;

/// The most recently used comes first. The list is never destroyed, since CUDA may be gone at exit.
/// A forked child abandons its parent's, whose threads and GPU it does not have.
std::list<std::pair<context, int>>& recent_contexts() {
  static std::list<std::pair<context, int>>* contexts = nullptr;
  static pid_t owner = 0;
  if (const pid_t self = getpid(); std::exchange(owner, self) != self)
    contexts = new std::list<std::pair<context, int>>;
  return *contexts;
}

/// It names every member, so that a new option cannot be overlooked here.
auto comparable(const context_options& options) {
  const auto& [where, threads, gpu_share, sort_on_cpu, chunk_size, on_progress, memory, gpu_memory,
               temp_dir, ranks] = options;
  return std::tie(where, threads, gpu_share, sort_on_cpu, chunk_size, memory, gpu_memory, temp_dir,
                  ranks);
}

}  // namespace

context kept_context(context_options options, int gpu) {
  // A context starts nothing until it is used, and making one settles the options afresh: the
  // process's cores and TMPDIR may have changed.
  const context fresh(std::move(options));
  std::list<std::pair<context, int>>& recent = recent_contexts();
  const auto same = std::ranges::find_if(recent, [&](const auto& kept) {
    return kept.second == gpu && comparable(kept.first.options()) == comparable(fresh.options());
  });
  if (same != recent.end())
    recent.splice(recent.begin(), recent, same);
  else
    recent.emplace_front(fresh, gpu);
  if (recent.size() > most_kept) recent.pop_back();
  return recent.front().first;
}

void release_contexts() { recent_contexts().clear(); }

}  // namespace twinfold::python
