#include "formats/bytes/footer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "core/temporary_file.hpp"
#include "formats/csv/layout.hpp"
#include "formats/csv/line_ends.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

/// A queue of texts that keeps all but a few in temporary files.
class text_queue {
 public:
  explicit text_queue(std::string folder) : folder_(std::move(folder)) {}

  void push(std::string_view text) {
    if (held_ < most_held) {
      held_ += text.size();
      items_.push_back({std::string(text)});
      return;
    }
    if (!file_) file_ = std::make_shared<temporary_file>(temporary_folder(folder_));
    items_.push_back({{}, file_, file_->append(as_bytes(std::span(text))), text.size()});
    if (items_.back().offset >= largest_file) file_.reset();
  }

  std::string pop() {
    item first = std::move(items_.front());
    items_.pop_front();
    held_ -= first.text.size();
    if (first.file) {
      first.text.resize(first.size);
      first.file->read(first.offset, as_writable_bytes(std::span(first.text)));
    }
    return std::move(first.text);
  }

 private:
  static constexpr std::size_t most_held = 4 << 20;
  static constexpr std::size_t largest_file = 256 << 20;  // Each is freed once it has been read.

  struct item {
    std::string text;
    std::shared_ptr<temporary_file> file = {};
    std::uint64_t offset = 0;
    std::size_t size = 0;
  };

  std::string folder_;
  std::deque<item> items_;
  std::size_t held_ = 0;
  std::shared_ptr<temporary_file> file_;
};

/// A delay line: gives out a line once enough have followed it. Each block that waits ends in the
/// `line_end_lookahead` bytes after it.
class footer_dropper final : public byte_filter {
 public:
  footer_dropper(std::shared_ptr<byte_source> text, std::uint64_t lines, std::string temp_dir)
      : byte_filter(std::move(text)), footer_lines_(lines), waiting_(std::move(temp_dir)) {}

  std::size_t produce(std::span<char> into) override {
    while (lines_to_last_text_ - lines_given_ <= footer_lines_)
      if (!read_ahead()) return 0;
    while (rest_.size() <= line_end_lookahead) rest_ = block_ = waiting_.pop();
    const line_run given =
        first_lines(rest_, std::min(into.size(), rest_.size() - line_end_lookahead),
                    lines_to_last_text_ - lines_given_ - footer_lines_);
    rest_.remove_prefix(rest_.copy(into.data(), given.size));
    lines_given_ += given.lines;
    return given.size;
  }

 private:
  bool read_ahead() {
    const bool has_more = fetch();
    if (input().empty()) return false;
    std::string block(input());
    if (!has_more) block.append(line_end_lookahead, '\0');
    const std::size_t size = block.size() - std::min(block.size(), line_end_lookahead);
    const std::size_t text_size = without_blank_end({block.data(), size}).size();
    const std::uint64_t lines = first_lines(block, size).lines;
    if (text_size != 0) lines_to_last_text_ = lines_read_ + first_lines(block, text_size).lines + 1;
    lines_read_ += lines;
    unended_ = lines == 0 ? unended_ + size : 0;
    if (unended_ > longest_record)
      throw input_error(
          {inner().name(), lines_read_ + 1},
          fmt::format("the row is longer than the limit of {} MiB", longest_record >> 20),
          "Check that the file is text.");
    waiting_.push(block);
    consume(size);
    return true;
  }

  std::uint64_t footer_lines_;
  text_queue waiting_;
  std::string block_;
  std::string_view rest_;  // Of `block_`.
  std::uint64_t lines_read_ = 0;
  std::uint64_t lines_to_last_text_ = 0;  // Up to the last that is not blank, and with it.
  std::uint64_t lines_given_ = 0;
  std::size_t unended_ = 0;  // About the bytes since the last line end.
};

/// Reads backwards, a block at a time.
std::uint64_t start_of_footer(byte_source& text, std::uint64_t size, std::uint64_t lines) {
  constexpr std::uint64_t step = 64 << 10;
  bool has_met_text = false;
  std::string block;
  for (std::uint64_t end = size, begin = 0; end != 0; end = begin) {
    begin = end - std::min(end, step);
    block.resize(end - begin + line_end_lookahead);
    block.resize(text.read(begin, block));
    const std::size_t counted =
        has_met_text ? end - begin : without_blank_end({block.data(), end - begin}).size();
    has_met_text = counted != 0;
    const std::uint64_t found = first_lines(block, counted).lines;
    if (found >= lines) return begin + first_lines(block, counted, found - lines + 1).size;
    lines -= found;
  }
  return 0;
}

}  // namespace

std::shared_ptr<byte_source> without_footer(std::shared_ptr<byte_source> text, std::uint64_t lines,
                                            const std::string& temp_dir) {
  if (lines == 0) return text;
  const auto size = text->size();
  if (!size)
    return std::make_shared<byte_source>(
        std::make_unique<footer_dropper>(std::move(text), lines, temp_dir));
  text->shorten(start_of_footer(*text, *size, lines));
  return text;
}

}  // namespace twinfold::detail
