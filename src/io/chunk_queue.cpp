#include "io/chunk_queue.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "core/clock.hpp"
#include "io/cpu/marks.hpp"
#include "io/faults.hpp"
#include "io/plain_rows.hpp"
#include "io/range_survey.hpp"

namespace twinfold::detail {
namespace {

// Before each range, for the unfinished record of the one before.
constexpr std::size_t headroom = 16 << 10;
// A long range is read in steps, so that each is counted while it is still in the core's cache.
constexpr std::size_t read_step = 256 << 10;
// The range before was claimed first and takes as long to read, so the wait for it is short.
constexpr double seconds_to_spin = 100e-6;

std::size_t first_record_size(std::string_view text, const record_layout& layout) {
  if (layout.kind == record_kind::words)
    return static_cast<std::size_t>(std::ranges::find_if(text, is_white_space) - text.begin());
  const row_shape shape = measure_row(text, layout.dialect);
  return shape.size - (shape.has_line_end ? 1 : 0);
}

}  // namespace

struct chunk_queue::ticket {
  // Set by `claim`.
  std::uint64_t number = 0;
  std::shared_ptr<const open_source> source;
  std::uint64_t offset = 0;
  std::span<char> bytes;
  bool is_last = false;

  // Set by the taker.
  bool was_read = false;
  text_counts counts;
  range_survey survey;

  // Set by `link`: the chunk is `prefix` and then `kept` bytes of the range.
  std::string prefix;
  std::size_t kept = 0;
  std::uint64_t line = 1;  // At the range's start.

  // 0 is left for failures that are not the input's.
  std::uint64_t order() const { return 2 * number + 1; }
  std::uint64_t order_of_rest() const { return order() + 1; }

  void read_and_survey() {
    const bool is_pipe = !source->bytes->size();  // Read already, while it was claimed.
    for (std::size_t done = 0; done < bytes.size(); done += read_step) {
      const std::span<char> step = bytes.subspan(done, std::min(read_step, bytes.size() - done));
      if (!is_pipe) source->bytes->read(offset + done, step);
      if (source->layout.kind != record_kind::items)
        counts += count_text({step.data(), step.size()});
    }
    survey = {{bytes.data(), bytes.size()}, source->layout, counts.has_quotes};
    was_read = true;
  }

  chunk assemble(std::string& overflow) {
    const text_counts before = count_text(prefix);
    chunk part{
        .origin = {source, order(), offset - prefix.size(), line - before.line_feeds},
        .text = {},
        .may_have_quotes =
            source->layout.dialect.quoting && (counts.has_quotes || before.has_quotes),
    };
    const std::size_t size = prefix.size() + kept;
    if (prefix.size() <= headroom) {
      part.text = {bytes.data() - prefix.size(), size};
      std::ranges::copy(prefix, part.text.begin());
    } else {
      overflow = std::move(prefix);
      overflow.append(bytes.data(), kept).append(text_padding, '\0');
      part.text = {overflow.data(), size};
    }
    return part;
  }
};

chunk_queue::chunk_queue(const input_plan& plan) : plan_(plan), total_size_(plan.total_size()) {}

std::size_t chunk_queue::space_for(std::size_t range_size) const {
  const std::size_t whole_items = divide_up(range_size, plan_.item_size) * plan_.item_size;
  return headroom + whole_items + 1 + text_padding;  // 1 for a last line end that is missing.
}

std::optional<chunk> chunk_queue::take(std::span<char> space, std::string& overflow) {
  ticket range;
  if (!claim(range, space.subspan(headroom, space.size() - space_for(0)))) return std::nullopt;
  try {
    range.read_and_survey();
  } catch (...) {
    fail(range.order(), std::current_exception());
  }
  link_in_order(range);
  return range.assemble(overflow);
}

bool chunk_queue::claim(ticket& range, std::span<char> into) {
  const std::lock_guard lock(claim_mutex_);
  if (stopped_) return false;
  range.number = next_ticket_;
  try {
    if (!current_) {
      if (next_source_ == plan_.sources.size()) return false;
      current_ = std::make_shared<const open_source>(plan_.open(next_source_++));
      next_offset_ = current_->data_start;
      bytes_claimed_ += next_offset_;
      bare_rows_ += current_->bare_rows;
    }
    if (const auto size = current_->bytes->size()) {
      range.bytes = into.first(std::min(into.size(), *size - next_offset_));
      range.is_last = next_offset_ + range.bytes.size() == *size;
    } else {
      range.bytes = into.first(current_->bytes->read(next_offset_, into));
      range.is_last = range.bytes.size() < into.size();
    }
  } catch (...) {
    fail(range.order(), std::current_exception());
    return false;
  }
  ++next_ticket_;
  range.source = range.is_last ? std::exchange(current_, nullptr) : current_;
  range.offset = next_offset_;
  next_offset_ += range.bytes.size();
  bytes_claimed_ += range.bytes.size();
  return true;
}

// Whoever brings the next range links all that wait behind it, so a sleeper holds up no one.
void chunk_queue::link_in_order(ticket& range) {
  const auto is_linked = [&] { return tickets_linked_ > range.number; };
  std::unique_lock lock(link_mutex_);
  waiting_.push_back(&range);
  for (;;) {
    const auto next = std::ranges::find(waiting_, tickets_linked_.load(), &ticket::number);
    if (next == waiting_.end()) break;
    link(**next);
    waiting_.erase(next);
    ++tickets_linked_;
  }
  lock.unlock();
  if (is_linked()) return linked_.notify_all();

  for (const stopwatch spin; spin.seconds() < seconds_to_spin; std::this_thread::yield())
    if (is_linked()) return;
  lock.lock();
  linked_.wait(lock, is_linked);
}

void chunk_queue::link(ticket& range) {
  broken_ = broken_ || !range.was_read;
  if (broken_) return;
  try {
    link_records(range);
  } catch (...) {
    broken_ = true;
    fail(range.order_of_rest(), std::current_exception());
  }
}

void chunk_queue::link_records(ticket& range) {
  const open_source& source = *range.source;
  if (range.offset == source.data_start) {
    state_ = quote_state::may_open;
    line_ = source.first_line;
  }
  range.line = line_;
  line_ += range.counts.line_feeds;
  const auto line_of_unfinished = [&] { return line_ - count_text(unfinished_).line_feeds; };

  const std::string_view text(range.bytes.data(), range.bytes.size());
  std::size_t cut = range.survey.cut(state_);
  if (unfinished_.size() + (cut != 0 ? cut : text.size()) > longest_record) {
    const std::size_t held = unfinished_.size();
    if (first_record_size(unfinished_.append(text), source.layout) > longest_record)
      throw record_too_long(source, line_of_unfinished(), unfinished_);
    unfinished_.resize(held);
  }

  const bool is_items = source.layout.kind == record_kind::items;
  const bool has_rest = cut < text.size() || (cut == 0 && !unfinished_.empty());
  if (range.is_last && has_rest && !is_items && state_ != quote_state::quoted) {
    *(range.bytes.data() + text.size()) = '\n';
    cut = text.size() + 1;
  }
  if (cut != 0) range.prefix = std::exchange(unfinished_, {});
  range.kept = cut;
  unfinished_ += text.substr(std::min(cut, text.size()));

  if (!range.is_last || unfinished_.empty()) return;
  throw is_items ? partial_item(source, unfinished_.size())
                 : unclosed_quote(source, line_of_unfinished(), unfinished_);
}

void chunk_queue::fail(std::uint64_t order, std::exception_ptr failure) {
  const std::lock_guard lock(failure_mutex_);
  stopped_ = true;
  if (failure_ && failure_order_ <= order) return;
  failure_ = std::move(failure);
  failure_order_ = order;
}

void chunk_queue::throw_first_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace twinfold::detail
