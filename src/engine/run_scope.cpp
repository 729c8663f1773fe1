#include "engine/run_scope.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "cluster/collectives.hpp"
#include "cluster/watch.hpp"
#include "core/packing.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t copies_of_long_entry = 4;

class counting_ranks final : public communicator {
 public:
  explicit counting_ranks(communicator& inner) : inner_(inner) {}

  traffic sent;

  std::size_t rank() const override { return rank_; }
  std::size_t size() const override { return size_; }
  std::size_t rank_on_node() const override { return inner_.rank_on_node(); }
  std::size_t size_on_node() const override { return inner_.size_on_node(); }
  void reduce(std::span<std::int64_t> values, operation how) override {
    inner_.reduce(values, how);
  }

  void exchange(std::span<const std::span<const std::byte>> to,
                std::span<const std::span<std::byte>> from) override {
    const stopwatch exchanging;
    inner_.exchange(to, from);
    sent.seconds += exchanging.seconds();
    for (std::size_t other = 0; other < size_; ++other)
      if (other != rank_) sent.bytes += to[other].size();
  }

 private:
  communicator& inner_;
  // Kept, since any thread may ask.
  const std::size_t rank_ = inner_.rank();
  const std::size_t size_ = inner_.size();
};

void add_traffic(std::vector<phase_statistics>& phases, const char* name, traffic& moved) {
  const double seconds = moved.seconds.exchange(0);
  if (const std::uint64_t bytes = moved.bytes.exchange(0); bytes != 0)
    phases.push_back({.phase = name, .seconds = seconds, .bytes = bytes});
}

void for_each_field(auto& archive, auto& phase) {
  auto& [name, where, seconds, bytes, records, pairs, groups] = phase;
  archive(name, where, seconds, bytes, records, pairs, groups);
}

/// Adds one rank's phases to those of the ranks before it. One that is new goes after its
/// neighbour.
void merge_phases(unpacker in, std::vector<phase_statistics>& all) {
  for (auto next = all.begin(); !in.is_done(); ++next) {
    phase_statistics more;
    for_each_field(in, more);
    const auto same = std::find_if(next, all.end(), [&](const phase_statistics& each) {
      return each.phase == more.phase && each.device == more.device;
    });
    if (same == all.end()) {
      next = all.insert(next, more);
      continue;
    }
    next = same;
    next->seconds = std::max(next->seconds, more.seconds);
    next->bytes += more.bytes;
    next->records += more.records;
    next->pairs += more.pairs;
    next->groups += more.groups;
  }
}

}  // namespace

struct run_scope::shared {
  explicit shared(const context& of) : ctx(of), in_step(or_alone(of.options().ranks)) {}

  context ctx;
  lockstep in_step;
  counting_ranks ranks{in_step};
  statistics stats;
  traffic spilled;
  std::optional<thread_pool> fewer_threads;
  std::optional<memory_claim> for_long_entries;
};

run_scope::run_scope(const context& ctx)
    : shared_(std::make_shared<shared>(ctx)), ranks_(&shared_->ranks) {}

const context& run_scope::ctx() const { return shared_->ctx; }
lockstep& run_scope::in_step() const { return shared_->in_step; }
statistics& run_scope::stats() const { return shared_->stats; }
traffic& run_scope::spilled() const { return shared_->spilled; }

thread_pool& run_scope::threads() const {
  return shared_->fewer_threads ? *shared_->fewer_threads : state().threads();
}

void run_scope::make_room_for_entry(std::size_t bytes) const {
  bytes = greatest_of(ranks(), bytes);
  if (!budget().is_long_entry(bytes)) return;
  if (const std::size_t most = budget().threads_for_entry(bytes); most < threads().size())
    shared_->fewer_threads.emplace(static_cast<unsigned>(most));
  shared_->for_long_entries.emplace(budget(), copies_of_long_entry * bytes * threads().size());
}

run_scope run_scope::alone() const {
  run_scope copy = *this;
  copy.ranks_ = &or_alone(nullptr);
  return copy;
}

void run_scope::work_apart(const std::function<void(const std::atomic<bool>&)>& work) const {
  std::atomic<bool> is_stopped = false;
  if (is_alone()) return work(is_stopped);
  throw_first_failure(ranks(), watch_work(
                                   ranks(), [&] { work(is_stopped); }, [&] { is_stopped = true; }));
}

void run_scope::add_phases(std::vector<phase_statistics> own, statistics& total) const {
  shared_->spilled.seconds = shared_->spilled.seconds / threads().size();
  add_traffic(own, "spill", shared_->spilled);
  add_traffic(own, "exchange", shared_->ranks.sent);
  packer out;
  for (const phase_statistics& each : own) for_each_field(out, each);
  std::vector<phase_statistics> all;
  for (const std::string& theirs : gather_texts(ranks(), out.bytes()))
    merge_phases(unpacker(theirs), all);
  total.phases.insert(total.phases.end(), all.begin(), all.end());
}

statistics run_scope::conclude() const {
  statistics total = stats();
  total.phases.clear();
  for (const std::string& problem : gather_texts(ranks(), total.gpu_problem))
    if (total.gpu_problem.empty()) total.gpu_problem = problem;
  add_phases(stats().phases, total);
  return total;
}

}  // namespace twinfold::detail
