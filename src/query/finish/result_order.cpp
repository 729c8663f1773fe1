#include "query/finish/result_order.hpp"

#include <atomic>

#include "query/finish/finisher.hpp"

namespace twinfold::detail {
namespace {

/// For each key, whether it has a cell that is neither a number nor missing.
std::vector<std::int64_t> find_words_in_keys(const group_set& groups, const group_query& query,
                                             const run_scope& scope) {
  const std::vector<key_column>& keys = query.keys();
  std::vector<std::atomic<bool>> has_words(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i)
    has_words[i] = !keys[i].is_text || query.sorts_by_bytes();
  if (std::count(has_words.begin(), has_words.end(), false) != 0)
    visit_entries(groups, scope, [&](std::size_t /*worker_index*/) {
      return [keys = std::span(keys), has_words = has_words.data(),
              markers = query.rules().markers(), format = groups.format](const word* entry) {
        key_reader reader{format.key(entry).data()};
        bool is_undecided = false;
        for (std::atomic<bool>* found = has_words; const key_column& key : keys) {
          const bytes cell = reader.take(key.is_text);
          std::atomic<bool>& has_word = *found++;
          if (has_word.load(std::memory_order_relaxed)) continue;
          if (sorts_as_number(cell, markers))
            is_undecided = true;
          else
            has_word = true;
        }
        return is_undecided;
      };
    });
  std::vector<std::int64_t> found(has_words.begin(), has_words.end());
  scope.ranks().reduce(found, communicator::operation::max);
  return found;
}

}  // namespace

result_order::result_order(const group_query& query, const group_set& groups,
                           const run_scope& scope)
    : result_order(query, find_words_in_keys(groups, query, scope)) {}

entry_order result_order::of_groups(entry_format format,
                                    std::span<const std::size_t> skipped) const {
  const auto write_start = [encoder = by_keys(), format](const word* entry, std::size_t enough,
                                                         byte_buffer& key) {
    const bytes group_key = group_key_of(entry, format);
    vector_writer write{key.room_for(encoder.longest_for(group_key.size()))};
    encoder.write_keys(group_key, enough, write);
    key.keep_to(write.out);
  };
  const auto write_key = [=](const word* entry, byte_buffer& key) {
    write_start(entry, SIZE_MAX, key);
  };
  const auto finish_large = [this, format, skipped](const group_set& entries,
                                                    const run_scope& alone) {
    finisher large(query_, format, skipped);
    byte_buffer row;
    const std::span<const word> entry =
        large.finish_large(entries, alone).write_row(0, format, row);
    return std::vector(entry.begin(), entry.end());
  };
  entry_order made{.write_key = write_key, .condense = finish_large};
  if (query_.keys().size() > 1) made.write_start = write_start;
  return made;
}

}  // namespace twinfold::detail
