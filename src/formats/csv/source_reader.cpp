#include "formats/csv/source_reader.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "core/clock.hpp"
#include "formats/csv/faults.hpp"
#include "formats/csv/opening/remarks.hpp"
#include "formats/csv/plain_rows.hpp"
#include "formats/csv/range_survey.hpp"
#include "formats/csv/tidy_rows.hpp"
#include "formats/jsonl/open_lines.hpp"

namespace twinfold::detail {
namespace {

// A long range is read in steps, so that each is counted while it is still in the core's cache.
constexpr std::size_t read_step = 256 << 10;
// The range before was claimed first and takes as long to read, so the wait for it is short.
constexpr double seconds_to_spin = 100e-6;
constexpr int order_bits = 40;  // For the chunks of one source.

std::size_t first_record_size(std::string_view text, const open_source& source) {
  if (source.layout.kind == record_kind::words)
    return static_cast<std::size_t>(std::ranges::find_if(text, is_white_space) - text.begin());
  const row_shape shape = measure_row(text, source.syntax());
  return shape.size - shape.end_size;
}

/// Reads `part` and the bytes after it that tell what its last line end is, or zeros for those.
std::size_t read_with_lookahead(byte_source& bytes, std::uint64_t offset, std::span<char> part) {
  const std::span<char> all(part.data(), part.size() + line_end_lookahead);
  const std::size_t size = bytes.read(offset, all);
  std::fill_n(all.data() + std::min(size, all.size()),
              std::min(all.size() - size, line_end_lookahead), '\0');
  return size;
}

/// Leaves `part` as the scanners want it, in `overflow` if it has grown, and throws where it has
/// had to be cut short.
void tidy(chunk& part, const text_counts& counts, std::string& overflow) {
  const open_source& source = *part.origin.source;
  if (source.layout.kind != record_kind::rows && source.layout.kind != record_kind::lines) return;
  if (!needs_tidying({part.text.data(), part.text.size()}, source.syntax(), counts)) return;
  tidied_rows tidied = tidy_rows({part.text.data(), part.text.size()}, source.syntax(), counts);
  const std::size_t size = tidied.text.size();
  if (size <= part.text.size()) {
    part.text = part.text.first(tidied.text.copy(part.text.data(), size));
  } else {
    overflow.swap(tidied.text.append(text_padding, '\0'));
    part.text = {overflow.data(), size};
  }
  part.may_have_quotes = part.may_have_quotes || source.quotes.has_backslashes;
  if (tidied.headers != 0)
    source.log->note(
        source_log::oddity::repeated_header,
        part.origin.first_line + count_line_ends({part.text.data(), tidied.first_header}),
        tidied.headers);
  for (const auto [to, from] : tidied.moves)
    part.origin.anchors.push_back(
        {static_cast<std::uint32_t>(to), {source.index, part.origin.offset + from}});
  const std::span<const std::size_t> unclosed = tidied.unclosed_lines;
  if (unclosed.empty()) return;
  if (!source.skips_bad_rows) {
    part.text = part.text.first(unclosed[0]);
    throw unclosed_quote_in_line(part, unclosed[0]);
  }
  source.log->count_bad_rows(unclosed.size());
  for (const std::size_t offset : unclosed.first(std::min(unclosed.size(), source_log::most_named)))
    source.log->name_bad_row(unclosed_quote_in_line(part, offset));
}

}  // namespace

struct source_reader::ticket {
  // Set by `claim`.
  std::uint64_t number = 0;
  std::shared_ptr<const open_source> source;
  std::uint64_t offset = 0;
  std::span<char> bytes;
  bool is_last = false;
  std::uint64_t stored_bytes = 0;

  // Set by the taker.
  bool was_read = false;
  text_counts counts;
  range_survey survey;

  // Set by `link`: the chunk is `prefix` and then `kept` bytes of the range.
  std::string prefix;
  text_counts prefix_counts;
  std::size_t kept = 0;
  std::uint64_t line = 1;  // At the chunk's start.

  std::exception_ptr failure;

  std::string_view text() const { return {bytes.data(), bytes.size()}; }

  void read_and_survey() {
    const bool is_stream = !source->bytes->size();  // Read already, while it was claimed.
    for (std::size_t done = 0; done < bytes.size(); done += read_step) {
      const std::span<char> step = bytes.subspan(done, std::min(read_step, bytes.size() - done));
      if (!is_stream) read_with_lookahead(*source->bytes, offset + done, step);
      if (source->layout.kind == record_kind::items) continue;
      counts += count_text({step.data(), step.size()}, source->header);
      // A header may lie across two steps.
      if (const std::string& header = source->header.text; done != 0 && !header.empty())
        counts.has_header |=
            find_line(text().substr(0, done + step.size()), header,
                      done - std::min(done, header.size()), done + header.size()) < bytes.size();
    }
    survey = {text(), source->layout, source->syntax(), counts};
    was_read = true;
  }

  void assemble(chunk& part, std::string& overflow) {
    part.origin.offset = offset - prefix.size();
    part.origin.first_line = line;
    part.origin.anchors = {{0, {source->index, part.origin.offset / source->layout.item_size}}};
    part.may_have_quotes =
        source->layout.dialect.quoting && (counts.has_quotes || prefix_counts.has_quotes);
    const std::size_t size = prefix.size() + kept;
    if (prefix.size() <= headroom) {
      part.text = {bytes.data() - prefix.size(), size};
      std::ranges::copy(prefix, part.text.begin());
    } else {
      overflow.swap(prefix.append(bytes.data(), kept).append(text_padding, '\0'));
      part.text = {overflow.data(), size};
    }
    tidy(part, counts += prefix_counts, overflow);
    if (part.may_have_quotes) remark_on_quotes(*source, {part.text.data(), part.text.size()}, line);
  }
};

source_reader::source_reader(const input_plan& plan, std::size_t index, const input_share& share,
                             std::size_t longest, std::shared_ptr<source_log> log,
                             std::shared_ptr<stream_means> means)
    : plan_(plan),
      index_(index),
      begin_(index == share.begin.source ? share.begin.offset : 0),
      end_(index == share.end.source ? share.end.offset : 0),
      longest_(std::min(longest, longest_record)),
      log_(std::move(log)),
      means_(std::move(means)) {}

// Orders start above 0, which is left for failures that are not the input's.
std::uint64_t source_reader::last_order() const { return ((index_ + 2) << order_bits) - 1; }

source_reader::outcome source_reader::take(std::unique_lock<std::mutex> claiming,
                                           std::span<char> space, std::string& overflow) {
  ticket range;
  range.number = next_ticket_++;
  outcome taken;
  taken.part.origin.order = ((index_ + 1) << order_bits) + 2 * range.number;
  try {
    claim(range, space.subspan(headroom, space.size() - margins));
    claiming.unlock();
    range.read_and_survey();
  } catch (...) {
    range.failure = std::current_exception();
    is_exhausted_ = true;
  }
  if (claiming) claiming.unlock();
  link_in_order(range);

  taken.part.origin.source = range.source;
  taken.stored_bytes = range.stored_bytes;
  try {
    if (range.kept != 0) range.assemble(taken.part, overflow);
  } catch (const input_error&) {
    range.failure = std::current_exception();
  }
  taken.failure = range.failure;
  return taken;
}

void source_reader::open() {
  // What there is to say of a source's start is for the rank that has it.
  open_source opened =
      plan_.open(index_, begin_ == 0 ? log_ : std::make_shared<source_log>(), longest_);
  opened.log = log_;
  if (opened.json) opened.json->rows.log = log_;
  if (means_) opened.bytes->lend(means_);
  next_offset_ = std::max(opened.data_start, begin_);
  stored_offset_ = begin_;
  unfinished_line_ = begin_ == 0 ? opened.first_line : input_share::unknown_line;
  const std::uint64_t size = opened.bytes->size().value_or(0);
  if (begin_ > size || end_ > size || (end_ != 0 && end_ < next_offset_))
    throw cut_inside_record(opened);
  source_ = std::make_shared<const open_source>(std::move(opened));
}

void source_reader::claim(ticket& range, std::span<char> into) {
  if (!source_) open();
  byte_source& bytes = *source_->bytes;
  const std::uint64_t left = bytes.size() ? (end_ != 0 ? end_ : *bytes.size()) - next_offset_
                                          : read_with_lookahead(bytes, next_offset_, into);
  range.source = source_;
  range.offset = next_offset_;
  range.bytes = into.first(std::min(into.size(), left));
  range.is_last = left == range.bytes.size();
  next_offset_ += range.bytes.size();
  const std::uint64_t stored_before =
      std::exchange(stored_offset_, bytes.stored_offset(next_offset_));
  range.stored_bytes = stored_offset_ - stored_before;
  if (range.is_last) is_exhausted_ = true;
}

// Whoever brings the next range links all that wait behind it, so a sleeper holds up no one.
void source_reader::link_in_order(ticket& range) {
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

void source_reader::link(ticket& range) {
  broken_ = broken_ || !range.was_read;
  if (broken_) return;
  try {
    link_records(range);
  } catch (...) {
    broken_ = true;
    range.failure = std::current_exception();
  }
}

void source_reader::link_records(ticket& range) {
  const open_source& source = *range.source;
  const std::string_view text = range.text();
  const std::size_t cut = range.survey.cut(state_, unfinished_);
  if (unfinished_.size() + (cut != 0 ? cut : text.size()) > longest_) {
    const std::size_t held = unfinished_.size();
    if (first_record_size(unfinished_.append(text), source) > longest_)
      throw record_too_long(source, unfinished_line_, unfinished_);
    unfinished_.resize(held);
  }

  const bool is_items = source.layout.kind == record_kind::items;
  const std::uint64_t end_line =
      unfinished_line_ + unfinished_counts_.line_ends + range.counts.line_ends;
  const auto keep = [&](std::size_t size) {
    range.prefix = std::exchange(unfinished_, {});
    range.prefix_counts = std::exchange(unfinished_counts_, {});
    range.line = unfinished_line_;
    range.kept = size;
  };
  const bool has_rest = cut < text.size() || (cut == 0 && !unfinished_.empty());
  const bool ends_whole = range.is_last && end_ == 0 && !is_items &&
                          state_.quotes != quote_state::quoted && !source.bytes->is_cut_short();
  if (has_rest && ends_whole) {
    *(range.bytes.data() + text.size()) = '\n';
    keep(text.size() + 1);
  } else if (cut != 0) {
    keep(cut);
    unfinished_ = text.substr(cut);
    if (!is_items) unfinished_counts_ = count_text(text.substr(cut));
    unfinished_line_ = end_line - unfinished_counts_.line_ends;
  } else {
    // Only what is touched takes memory, and so a long record is never copied to grow.
    if (unfinished_.size() > longest_ / 8 && unfinished_.capacity() < longest_)
      unfinished_.reserve(longest_ + 2 * text.size() + text_padding);
    unfinished_ += text;
    unfinished_counts_ += range.counts;
  }

  if (!range.is_last) return;
  if (end_ != 0) {
    if (!unfinished_.empty()) throw cut_inside_record(source);
    log_->line_at_cut = end_line;
    return;
  }
  source.bytes->throw_if_cut_short();
  if (const std::string remark = source.bytes->remark(); !remark.empty())
    log_->warn(end_line, remark);
  if (!unfinished_.empty())
    throw is_items ? partial_item(source, unfinished_.size())
                   : unclosed_quote(source, unfinished_line_, unfinished_);
  if (source.layout.kind == record_kind::rows) remark_on_end(source, end_line);
}

record_end last_record_end(const open_source& source, std::uint64_t begin, std::uint64_t end) {
  if (source.layout.kind == record_kind::items) return {end - end % source.layout.item_size, 0};
  record_end found{begin, 0};
  std::uint64_t lines = 0;
  text_state state;
  std::string row_start;
  std::vector<char> space(read_step + text_padding);
  for (std::uint64_t at = begin; at < end; at += read_step) {
    const std::string_view text(space.data(), std::min<std::uint64_t>(read_step, end - at));
    read_with_lookahead(*source.bytes, at, {space.data(), text.size()});
    const text_counts counts = count_text(text);
    lines += counts.line_ends;
    const std::size_t cut =
        range_survey(text, source.layout, source.syntax(), counts).cut(state, row_start);
    if (cut != 0) {
      found = {at + cut, lines - count_text(text.substr(cut)).line_ends};
      row_start.clear();
    }
    row_start += text.substr(cut, source.comment.size() - row_start.size());
  }
  return found;
}

}  // namespace twinfold::detail
