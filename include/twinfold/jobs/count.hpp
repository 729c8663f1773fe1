#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "twinfold/core/context.hpp"
#include "twinfold/io/input.hpp"
#include "twinfold/jobs/report.hpp"

namespace twinfold {

struct count_options {
  /// Counts the runs of bytes between ASCII white space, and not the lines.
  bool words = false;
  /// Keeps only this many rows.
  std::optional<std::uint64_t> top = {};
  text_options text = {};

  /// Counts and prints each text with its case folded, as Unicode defines that.
  bool ignore_case = false;
  /// Takes Unicode's punctuation from both ends of each word, and drops a word of nothing else.
  bool strip_punctuation = false;
  /// As in `group_options`. Ties go by bytes.
  std::vector<std::string> sort = {};
  std::optional<std::uint64_t> limit = {};
  bool sharded = false;
};

/// How often each line or word occurs: the most frequent first, ties by bytes. Throws like `run`.
report count(std::vector<source> sources, const count_options& options = {},
             const context& ctx = context());

}  // namespace twinfold
