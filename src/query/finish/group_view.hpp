// All that is known of one group, for the aggregates that must look past its usual state.
#pragma once
#include <functional>
#include <map>
#include <vector>

#include "engine/group_set.hpp"
#include "query/attachments.hpp"
#include "query/state_layout.hpp"

namespace twinfold::detail {

/// What one thread keeps from group to group.
struct finishing_scratch {
  std::vector<std::int64_t> integers;
  std::vector<bytes> texts;
  duplicate_remover duplicates;
};

/// A group's entries. A *large* group has more than a thread's scratch holds, perhaps on disk, and
/// all threads work on it together.
class group_entries {
 public:
  /// Its repeats must have been combined.
  group_entries(entry_list entries, entry_format format, finishing_scratch& scratch)
      : listed_(entries), format_(format), scratch_(scratch) {}
  group_entries(const group_set& large, const run_scope& alone, finishing_scratch& scratch)
      : format_(large.format), scratch_(scratch), large_(&large), scope_(&alone) {}

  bool is_large() const { return large_ != nullptr; }
  finishing_scratch& scratch() const { return scratch_; }

  /// An entry of a large group lasts only for its call, here and below.
  void for_each(auto&& visit) const {
    for (const word* entry : listed_) visit(entry);
    if (!is_large()) return;
    word_buffer buffer;
    for (const stored_block& block : large_->blocks)
      for_each_entry(block.load(buffer), format_, visit);
  }
  void for_each_attachment(auto&& visit) const {
    for_each([&](const word* entry) {
      if (entry_tag::is_attachment(entry_format::tag(entry))) visit(attachment::of(entry, format_));
    });
  }
  void for_each_run(std::uint32_t collected, auto&& on_integers, auto&& on_texts) const {
    for_each_attachment([&](attachment found) {
      if (found.is(attachment::kind::integers, collected)) on_integers(integer_run(found.body));
      if (found.is(attachment::kind::texts, collected)) on_texts(text_run(found.body));
    });
  }

  // These two are for a large group.
  const run_scope& scope() const { return *scope_; }
  void share_attachments(
      const std::function<void(std::size_t worker_index, attachment)>& visit) const;

 protected:
  entry_list listed_;
  entry_format format_;

 private:
  finishing_scratch& scratch_;
  const group_set* large_ = nullptr;
  const run_scope* scope_ = nullptr;
};

class group_view : public group_entries {
 public:
  group_view(const group_entries& entries, const state_layout& layout, const cell_rules& rules);

  const state_layout& layout() const { return layout_; }
  const cell_rules& rules() const { return rules_; }

  /// The state that has the count of rows and the picks.
  state_view home_state() const;
  word count(number_input input) const;
  bool has_infinity(number_input input, bool negative) const;

  /// Calls `visit` with decimals whose fold is that of the group's finite numbers.
  template <class Fold>
  void for_each_number(fold_place<Fold> place, auto&& visit) const {
    for_each_state([&](std::uint32_t tag, state_view state) {
      const auto folded = place.in(state);
      if (entry_tag::has_scale(tag) && !std::ranges::equal(folded.words, Fold::empty().words))
        visit(from_words(folded.words, Fold::degree * entry_tag::scale_of(tag)));
    });
    if (count_with_tag(place.input, entry_tag::too_long) == 0) return;
    for_each_attachment([&](attachment found) {
      if (!found.is(attachment::kind::long_number, place.input.index)) return;
      const decimal number = from_sortable(found.body);
      visit(Fold::degree == 2 ? number * number : number);
    });
  }

  /// Calls visit(rank, text) with the values that were too long for the pick at `offset`.
  void for_each_long_pick(std::uint32_t offset, auto&& visit) const {
    for_each_attachment([&](attachment found) {
      if (found.is(attachment::kind::long_pick, offset))
        visit(copy_object<word>(found.body.data()), found.body.substr(sizeof(word)));
    });
  }

 private:
  void for_each_state(auto&& visit) const {
    for (const word* entry : listed_)
      if (const std::uint32_t tag = entry_format::tag(entry); entry_tag::is_state(tag))
        visit(tag, state_view{entry_format::value(entry)});
    for (const auto& [tag, entry] : merged_)
      visit(tag, state_view{entry_format::value(entry.data())});
  }
  word count_with_tag(number_input input, std::uint32_t wanted) const;

  const state_layout& layout_;
  const cell_rules& rules_;
  std::map<std::uint32_t, std::vector<word>> merged_;  // A large group's states, by tag.
};

}  // namespace twinfold::detail
