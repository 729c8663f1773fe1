#include "engine/scan/input_split.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "cluster/collectives.hpp"
#include "engine/scan/same_input.hpp"
#include "formats/csv/source_reader.hpp"

namespace twinfold::detail {
namespace {

constexpr std::uint64_t bytes_to_guess_from = 256 << 10;

using source_sizes = std::vector<std::optional<std::uint64_t>>;

std::size_t count_pipes(const source_sizes& sizes) {
  return static_cast<std::size_t>(std::count(sizes.begin(), sizes.end(), std::nullopt));
}

/// A pipe counts as a file of the mean size, and is never cut. Only rank 0 has standard input, and
/// the start of the first source may be in its hands already, so it takes all up to those.
std::vector<input_place> aim_evenly(const input_plan& plan, const source_sizes& sizes,
                                    std::size_t ranks) {
  uint128 known = 0;
  std::size_t first_free = 0;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    known += sizes[i].value_or(0);
    if (!sizes[i] && (i == 0 || is_standard_input(plan.sources[i]))) first_free = i + 1;
  }
  const auto files = sizes.size() - count_pipes(sizes);
  const auto mean = static_cast<std::uint64_t>(known / std::max(files, std::size_t{1}) + 1);
  const uint128 total = known + uint128{mean} * (sizes.size() - files);

  std::vector<input_place> aims(1);
  input_place next;
  uint128 before = 0;
  while (aims.size() < ranks) {
    const uint128 wanted = total * aims.size() / ranks;
    while (next.source < sizes.size() && before + sizes[next.source].value_or(mean) <= wanted)
      before += sizes[next.source++].value_or(mean);
    const bool may_cut = next.source < sizes.size() && sizes[next.source];
    next.offset = may_cut ? static_cast<std::uint64_t>(wanted - before) : 0;
    aims.push_back(std::max(next, input_place{first_free, 0}));
  }
  aims.push_back(input_share().end);
  return aims;
}

/// Nothing for a source that must be read from its start.
std::optional<open_source> open_to_cut(const input_plan& plan, std::size_t index) {
  try {
    open_source file = plan.open(index, std::make_shared<source_log>());
    if (file.bytes->size()) return file;
  } catch (const input_error&) {  // NOLINT(bugprone-empty-catch): it is reported in its turn.
  }
  return std::nullopt;
}

std::exception_ptr with_line(const input_error& bad, std::uint64_t line) {
  const input_error moved({bad.where().file, line, bad.where().character}, bad.cause(),
                          bad.remedy());
  try {
    try {
      std::rethrow_if_nested(bad);
    } catch (...) {
      std::throw_with_nested(moved);
    }
  } catch (...) {
    return std::current_exception();
  }
  return std::make_exception_ptr(moved);
}

/// Null for any other failure, or none. It lasts as long as `failure`.
const input_error* as_input_error(const std::exception_ptr& failure) {
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const input_error& bad) {
    return &bad;
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
  return nullptr;
}

}  // namespace

input_split::input_split(const input_plan& plan, communicator& ranks) : plan_(plan), ranks_(ranks) {
  const source_sizes sizes = check_same_input(plan, ranks);
  aims_ = aim_evenly(plan, sizes, ranks.size());
  guess_cuts();
  // A pipe cannot be read again.
  if (count_pipes(sizes) != 0 || !std::ranges::is_sorted(cuts_)) settle_cuts();
}

void input_split::guess_cuts() {
  input_place aim = aims_[ranks_.rank()];
  input_place cut = aim;
  fail_together(ranks_, [&] {
    if (aim.offset == 0) return;
    const std::optional<open_source> file = open_to_cut(plan_, aim.source);
    if (!file) {
      const bool is_past_middle = 2 * aim.offset > probe_size(plan_.sources[aim.source]);
      cut = aim = {aim.source + (is_past_middle ? 1 : 0), 0};
      return;
    }
    aim.offset = std::max(file->data_start, std::min(aim.offset, *file->bytes->size()));
    // Further back each time, until a record ends.
    for (std::uint64_t back = bytes_to_guess_from;; back *= 4) {
      const std::uint64_t from = aim.offset - std::min(back, aim.offset - file->data_start);
      cut.offset = last_record_end(*file, from, aim.offset).offset;
      if (cut.offset != from || from == file->data_start) break;
    }
  });
  aims_ = gather_values(ranks_, aim);
  cuts_ = gather_values(ranks_, cut);
  aims_.push_back(input_share().end);
  cuts_.push_back(input_share().end);
}

// Each rank finds the next cut from its own. Rank 0's is right, so each round settles one more at
// the least, and as a rule all.
bool input_split::settle_cuts() {
  const std::vector<input_place> guessed = cuts_;
  const input_place aim = aims_[ranks_.rank() + 1];
  std::optional<input_place> walked_from;
  input_place end = aim;
  std::uint64_t line = 0;
  for (std::vector<input_place> before; before != cuts_;) {
    before = cuts_;
    fail_together(ranks_, [&] {
      const input_place begin = share().begin;
      if (aim.offset == 0 || std::exchange(walked_from, begin) == begin) return;
      const open_source file = plan_.open(aim.source, std::make_shared<source_log>());
      const bool is_midway = begin.source == aim.source && begin.offset != 0;
      const record_end last =
          last_record_end(file, is_midway ? begin.offset : file.data_start, aim.offset);
      end.offset = last.offset;
      line = (is_midway ? input_share::unknown_line : file.first_line) + last.lines;
    });
    std::ranges::copy(gather_values(ranks_, end), cuts_.begin() + 1);
  }
  lines_at_cuts_ = gather_values(ranks_, line);
  return cuts_ != guessed;
}

std::uint64_t input_split::true_line(std::size_t rank, std::uint64_t line) const {
  constexpr std::uint64_t unknown = input_share::unknown_line;
  // A remark on a source's last lines may reach back into the share before.
  while (line >= unknown / 2) line = line - unknown + lines_at_cuts_[--rank];
  return line;
}

bool input_split::check(const std::exception_ptr& failure) {
  const input_error* bad = as_input_error(failure);
  const bool has_bad_input = is_true_of_any(ranks_, bad != nullptr);
  if (has_bad_input && settle_cuts()) return false;
  throw_first_failure(ranks_, bad != nullptr
                                  ? with_line(*bad, true_line(ranks_.rank(), bad->where().line))
                                  : failure);
  return true;
}

void input_split::add_logs_of_all(const source_logs& own, statistics& stats) {
  lines_at_cuts_ =
      gather_values(ranks_, own.empty() ? input_share::unknown_line : own.back()->line_at_cut);
  packer out;
  for (const auto& log : own) log->pack(out);
  const std::vector<std::string> told = gather_texts(ranks_, out.bytes());

  source_logs all;
  for (std::size_t rank = 0; rank < told.size(); ++rank) {
    std::size_t source = cuts_[rank].source;
    for (unpacker in(told[rank]); !in.is_done(); ++source) {
      if (source == all.size()) all.push_back(std::make_shared<source_log>());
      all.at(source)->add_packed(in, [&](std::uint64_t line) { return true_line(rank, line); });
    }
  }
  add_logs(all, stats);
}

}  // namespace twinfold::detail
