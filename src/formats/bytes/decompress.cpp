// An archive is first decoded by whoever reads it. Once a run lends it threads, *helpers* decode
// ahead of the reader instead, so that a decoder's window stays in one core's cache. A helper takes
// a *job*: whole frames, while others take those after them, or else the stream up to the next
// frame whose size can be told.
#include "formats/bytes/decompress.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "core/byte_buffer.hpp"
#include "core/text.hpp"
#include "formats/bytes/frame_decoders.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t block_size = 256 << 10;
constexpr std::size_t blocks_ahead_of_stream = 8;
constexpr std::size_t usual_job_input = 256 << 10;
constexpr std::size_t largest_job = 32 << 20;

class decompressor final : public byte_filter {
 public:
  decompressor(std::shared_ptr<byte_source> compressed, const archive_format& format)
      : byte_filter(std::move(compressed)),
        format_(format),
        is_bgzf_(is_bgzf(inner().head(bgzf_header_size))) {}

  ~decompressor() override {
    change([&] { is_stopped_ = true; });
    // Each has been listed by the one before, or else before any started.
    for (std::size_t i = 0; i < helper_count(); ++i) helper_at(i).join();
  }

  bool has_checksum() const override { return true; }

  void lend(const std::shared_ptr<stream_means>& means) override {
    means_ = means;
    job_bytes_ =
        std::clamp(means->budget.limit() / 16 / means->threads, 2 * block_size, largest_job);
    stream_.decoder->lend(*means);
    count_memory(stream_);
  }

  std::string remark() override {
    return is_bgzf_ && !inner().tail().ends_with(bgzf_end_marker)
               ? "this BGZF archive has no end marker, and so may have been cut off. Copy or "
                 "download it again."
               : "";
  }

  std::size_t produce(std::span<char> into) override {
    // A helper that waited for a pipe could not be stopped.
    if (means_ && inner().size() && !std::exchange(has_asked_for_help_, true))
      change([&] { add_helper(); });
    return helper_count() != 0 ? take_decoded(into) : decode_stream(into);
  }

 private:
  struct decoding {
    std::unique_ptr<frame_decoder> decoder;
    bool is_between_frames = false;
    const char* damage = nullptr;
    std::optional<memory_claim> window = {};
  };

  struct job {
    std::deque<byte_buffer> blocks;
    bool is_done = false;
    std::exception_ptr failure;
  };

  /// Thrown in a helper.
  struct stopped {};

  [[noreturn]] void fail(const std::string& fault) const {
    throw input_error(
        {inner().name()}, fmt::format("the {} archive {}", format_.tool, fault),
        fmt::format("Copy or download it again. `{} -dc` gives the part before the fault.",
                    format_.tool));
  }

  void count_memory(decoding& with) const {
    if (!means_) return;
    const std::size_t bytes = with.decoder->bytes();
    if (bytes > means_->budget.limit() / 2)
      throw input_error(
          {inner().name()},
          fmt::format("the {} archive needs a window of {}, which is over half of --memory",
                      format_.tool, size_text(bytes)),
          "Raise --memory, or compress it again without --long.");
    if (!with.window) with.window.emplace(means_->budget);
    with.window->add(bytes - std::min(bytes, with.window->size()));
    if (bytes > means_->largest_window) means_->largest_window = bytes;
  }

  /// Takes from the front of `compressed`, which is empty only at the end. Returns the bytes that
  /// it wrote, which may be none.
  std::size_t decode_step(decoding& with, std::string_view& compressed,
                          std::span<char> into) const {
    if (with.damage != nullptr) fail(fmt::format("is damaged ({})", with.damage));
    const frame_decoder::step done = with.decoder->decode(compressed, into);
    count_memory(with);
    if (compressed.empty() && done.produced == 0 && !done.ends_frame && done.damage == nullptr)
      fail("is cut off");
    compressed.remove_prefix(done.consumed);
    with.is_between_frames = done.ends_frame;
    with.damage = done.damage;
    return done.produced;
  }

  bool has_ended() { return stream_.is_between_frames && input().empty() && !fetch(); }

  std::size_t step_in_stream(std::span<char> into) {
    for (bool has_more = true; has_more && input().size() <= stream_.decoder->wanted_input();)
      has_more = fetch();
    std::string_view rest = input();
    const std::size_t produced = decode_step(stream_, rest, into);
    consume(input().size() - rest.size());
    return produced;
  }

  std::size_t decode_stream(std::span<char> into) {
    while (!has_ended())
      if (const std::size_t produced = step_in_stream(into); produced != 0) return produced;
    return 0;
  }

  /// Of the whole frames that the input starts with, up to about a job's worth.
  std::size_t size_of_whole_frames() {
    std::size_t size = 0;
    while (stream_.is_between_frames && size < usual_job_input) {
      const std::string_view rest = input().substr(size);
      const std::size_t frame = format_.frame_size(rest);
      if (frame != 0 && frame <= rest.size())
        size += frame;
      else if (frame == 0 || size != 0 || rest.size() >= job_bytes_ / 2 || !fetch())
        break;
    }
    return size;
  }

  // ---- What follows is for helpers, and for the reader once there are any.

  void change(auto&& how) {
    const std::lock_guard lock(mutex_);
    how();
    changed_.notify_all();
  }

  std::size_t helper_count() {
    const std::lock_guard lock(mutex_);
    return helpers_.size();
  }
  std::thread& helper_at(std::size_t index) {
    const std::lock_guard lock(mutex_);
    return helpers_[index];
  }

  /// With the lock held. It goes on without one where threads or memory are short.
  void add_helper() {
    const std::size_t each = means_->largest_window + 2 * job_bytes_;
    if (is_stopped_ || helpers_.size() * each > means_->budget.limit() / 4) return;
    try {
      if (--means_->spare_threads >= 0) return void(helpers_.emplace_back([this] { help(); }));
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    }
    ++means_->spare_threads;
  }

  void wait_as_helper(std::unique_lock<std::mutex>& lock, auto&& is_ready) {
    changed_.wait(lock, [&] { return is_stopped_ || is_ready(); });
    if (is_stopped_) throw stopped();
  }

  /// Adds blocks to a job until `is_finished`, with no more than `most` of them waiting.
  void fill(job& own, std::size_t most, auto&& is_finished, auto&& step) {
    for (bool has_more = true; has_more;) {
      byte_buffer block;
      {
        std::unique_lock lock(mutex_);
        wait_as_helper(lock, [&] { return own.blocks.size() < most; });
        if (!spare_blocks_.empty()) {
          block = std::move(spare_blocks_.back());
          spare_blocks_.pop_back();
        }
      }
      block.clear();
      const char* const end = block.room_for(block_size) + block_size;
      std::exception_ptr failure;
      try {
        for (char* next = block.data(); next != end && (has_more = !is_finished());)
          block.keep_to(next += step(std::span<char>(next, static_cast<std::size_t>(end - next))));
      } catch (const input_error&) {
        failure = std::current_exception();  // The rows before it still count.
      }
      change([&] { own.blocks.push_back(std::move(block)); });
      if (failure) std::rethrow_exception(failure);
    }
  }

  /// `reading` holds the input, and lets go of it as soon as it can.
  void do_job(job& own, std::unique_lock<std::mutex>& reading, decoding& own_decoder) {
    const std::size_t size = size_of_whole_frames();
    if (size == 0) {
      const auto is_finished = [&] {
        return (has_read_all_ = has_ended()) || size_of_whole_frames() != 0;
      };
      return fill(own, std::min(blocks_ahead_of_stream, job_bytes_ / block_size), is_finished,
                  [&](std::span<char> into) { return step_in_stream(into); });
    }
    const std::string frames(input().substr(0, size));
    consume(size);
    reading.unlock();
    change([&] { add_helper(); });
    if (!own_decoder.decoder) own_decoder.decoder = format_.make_decoder();
    std::string_view rest = frames;
    fill(
        own, job_bytes_ / block_size, [&] { return rest.empty() && own_decoder.is_between_frames; },
        [&](std::span<char> into) { return decode_step(own_decoder, rest, into); });
  }

  void help() {
    decoding own_decoder;
    for (std::exception_ptr failure; !failure;) {
      std::unique_lock reading(input_mutex_);
      job* own = nullptr;
      try {
        {
          std::unique_lock lock(mutex_);
          wait_as_helper(lock, [&] { return has_read_all_ || jobs_.size() <= helpers_.size(); });
          if (has_read_all_) break;
          own = &jobs_.emplace_back();
        }
        do_job(*own, reading, own_decoder);
      } catch (const stopped&) {
        break;
      } catch (...) {
        failure = std::current_exception();
        has_read_all_ = true;
      }
      change([&] {
        (own != nullptr ? own->failure : failure_of_no_job_) = failure;
        if (own != nullptr) own->is_done = true;
      });
    }
    ++means_->spare_threads;
  }

  std::size_t take_decoded(std::span<char> into) {
    while (taken_ == in_hand_.size()) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] {
        return jobs_.empty() ? has_read_all_.load() : jobs_[0].is_done || !jobs_[0].blocks.empty();
      });
      if (failure_of_no_job_) std::rethrow_exception(failure_of_no_job_);
      if (jobs_.empty()) return 0;
      if (job& first = jobs_[0]; !first.blocks.empty()) {
        spare_blocks_.push_back(std::exchange(in_hand_, std::move(first.blocks[0])));
        first.blocks.pop_front();
        taken_ = 0;
      } else if (first.failure) {
        std::rethrow_exception(first.failure);
      } else {
        jobs_.pop_front();
      }
      changed_.notify_all();
    }
    const std::size_t count = in_hand_.view().copy(into.data(), into.size(), taken_);
    taken_ += count;
    return count;
  }

  const archive_format& format_;
  const bool is_bgzf_;
  std::shared_ptr<stream_means> means_;
  std::size_t job_bytes_ = 0;  // The most that one may have decoded and not yet been read.
  bool has_asked_for_help_ = false;

  std::mutex input_mutex_;
  decoding stream_{format_.make_decoder()};
  std::atomic<bool> has_read_all_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<job> jobs_;
  std::vector<byte_buffer> spare_blocks_;
  std::deque<std::thread> helpers_;
  std::exception_ptr failure_of_no_job_;
  bool is_stopped_ = false;

  byte_buffer in_hand_;
  std::size_t taken_ = 0;
};

}  // namespace

std::string_view compression_of(byte_source& bytes) {
  const archive_format* const format = format_of_archive(bytes.head(4));
  return format != nullptr ? format->tool : "";
}

std::shared_ptr<byte_source> decompressed(std::shared_ptr<byte_source> compressed) {
  const archive_format& format = *format_of_archive(compressed->head(4));
  return std::make_shared<byte_source>(
      std::make_unique<decompressor>(std::move(compressed), format));
}

}  // namespace twinfold::detail
