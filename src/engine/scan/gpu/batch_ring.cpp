#include "engine/scan/gpu/batch_ring.hpp"

#include <algorithm>

#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::gpu {

batch_ring::batch_ring(std::size_t batch_size) : batch_size_(batch_size) {
  for (batch& each : batches_) each.text.zeroed(batch_size + detail::text_padding, copies_.get());
}

bool batch_ring::submit(const detail::chunk& part, cudaEvent_t copied, const processor& process) {
  const auto can_join = [&](const batch& open) {
    return open.size + part.text.size() <= batch_size_ &&
           (open.pieces.back().origin.source == part.origin.source ||
            open.layout() == part.origin.source->layout);
  };
  std::unique_lock lock(mutex_);
  for (;;) {
    if (all_are_full() && is_processing_)
      changed_.wait(lock);
    else if (all_are_full())
      process_full_batches(lock, process);
    else if (!filling().pieces.empty() && !can_join(filling()))
      seal();
    else
      break;
  }

  batch& open = filling();
  try {
    open.text.reserve_exactly(std::max(batch_size_, part.text.size()) + detail::text_padding);
  } catch (const out_of_memory&) {
    return false;
  }
  check(cudaMemcpyAsync(open.text.data() + open.size, part.text.data(), part.text.size(),
                        cudaMemcpyHostToDevice, copies_.get()),
        "copy the input");
  open.size += part.text.size();
  open.may_have_quotes = open.may_have_quotes || part.may_have_quotes;
  open.pieces.push_back({part.origin, part.text.size()});
  check(cudaEventRecord(copied, copies_.get()), "copy the input");
  if (!is_processing_) process_full_batches(lock, process);
  return true;
}

void batch_ring::finish(const processor& process) {
  std::unique_lock lock(mutex_);
  if (!all_are_full() && !filling().pieces.empty()) seal();
  process_full_batches(lock, process);
}

void batch_ring::seal() {
  check(cudaEventRecord(filling().copied.get(), copies_.get()), "copy the input");
  ++sealed_;
}

void batch_ring::process_full_batches(std::unique_lock<std::mutex>& lock,
                                      const processor& process) {
  while (processed_ != sealed_) {
    batch& full = batches_[processed_ % batches_.size()];
    is_processing_ = true;
    lock.unlock();
    std::exception_ptr failure;
    try {
      process(full);
    } catch (...) {
      failure = std::current_exception();  // The batch must still be freed for those who wait.
    }
    lock.lock();
    full.size = 0;
    full.may_have_quotes = false;
    full.pieces.clear();
    if (all_are_full() && spare_workers_ + 1 < workers_) ++spare_workers_;
    ++processed_;
    if (processed_ + 1 >= sealed_ && spare_workers_ > 0) --spare_workers_;
    is_processing_ = false;
    changed_.notify_all();
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace twinfold::gpu
