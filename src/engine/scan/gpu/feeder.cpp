#include "engine/scan/gpu/feeder.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace twinfold::gpu {
namespace {

class ring_feeder final : public feeder {
 public:
  ring_feeder(session& gpu, batch_ring& ring, std::size_t space_size, map_on_host on_host,
              batch_ring::processor process)
      : ring_(ring),
        on_host_(std::move(on_host)),
        process_(std::move(process)),
        space_size_(space_size),
        pinned_(gpu.borrow_pinned(std::max(copied_.size() * space_stride_, staging_size))) {}

  ~ring_feeder() override {
    for (const event& copied : copied_) cudaEventSynchronize(copied.get());
  }

  // The first worker always feeds, or no batch would end to call the others back.
  bool is_needed() const override { return rank_ == 0 || rank_ > ring_.spare_workers(); }

  std::span<char> next_space() override {
    check(cudaEventSynchronize(copied_[turn_].get()), "copy the input");
    return pinned_->space().subspan(turn_ * space_stride_, space_size_);
  }

  void submit(const detail::chunk& part) override {
    cudaEvent_t copied = copied_[turn_].get();
    turn_ = (turn_ + 1) % copied_.size();
    if (!ring_.submit(part, copied, process_)) on_host_(part);
  }

  void finish() override { ring_.finish(process_); }

 private:
  batch_ring& ring_;
  map_on_host on_host_;
  batch_ring::processor process_;
  std::array<event, 2> copied_ = {make_event(), make_event()};
  std::size_t turn_ = 0;
  std::size_t space_size_;
  std::size_t space_stride_ = detail::divide_up(space_size_, 64) * 64;
  std::shared_ptr<pinned_memory> pinned_;
  unsigned rank_ = ring_.add_worker();
};

}  // namespace

std::unique_ptr<feeder> make_ring_feeder(session& gpu, batch_ring& ring, std::size_t space_size,
                                         map_on_host on_host, batch_ring::processor process) {
  return std::make_unique<ring_feeder>(gpu, ring, space_size, std::move(on_host),
                                       std::move(process));
}

}  // namespace twinfold::gpu
