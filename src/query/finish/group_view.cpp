#include "query/finish/group_view.hpp"

namespace twinfold::detail {

void group_entries::share_attachments(
    const std::function<void(std::size_t, attachment)>& visit) const {
  const auto shares = cut_into_shares(*large_, 4 * scope_->threads().size());
  scope_->share(shares.size(), [&](std::size_t worker_index) {
    return [&, worker_index, buffer = word_buffer()](std::size_t share) mutable {
      for (const stored_block& block : shares[share])
        for_each_entry(block.load(buffer), format_, [&](const word* entry) {
          if (entry_tag::is_attachment(entry_format::tag(entry)))
            visit(worker_index, attachment::of(entry, format_));
        });
    };
  });
}

group_view::group_view(const group_entries& entries, const state_layout& layout,
                       const cell_rules& rules)
    : group_entries(entries), layout_(layout), rules_(rules) {
  if (!is_large()) return;
  for_each([&](const word* entry) {
    const std::uint32_t tag = entry_format::tag(entry);
    if (!entry_tag::is_state(tag)) return;
    const auto [held, is_new] = merged_.try_emplace(tag, entry, entry + format_.key_offset());
    if (const entry_match match{held->second.data(), entry}; !is_new) layout.merge({&match, 1});
  });
}

state_view group_view::home_state() const {
  state_view found{layout_.empty_state().data()};
  for_each_state([&](std::uint32_t tag, state_view state) { found = tag == 0 ? state : found; });
  return found;
}

word group_view::count(number_input input) const {
  word total = 0;
  for_each_state(
      [&](std::uint32_t /*tag*/, state_view state) { total += state.words[input.count]; });
  return total;
}

word group_view::count_with_tag(number_input input, std::uint32_t wanted) const {
  word total = 0;
  for_each_state([&](std::uint32_t tag, state_view state) {
    total += tag == wanted ? state.words[input.count] : 0;
  });
  return total;
}

bool group_view::has_infinity(number_input input, bool negative) const {
  return count_with_tag(input, negative ? entry_tag::below_all : entry_tag::above_all) != 0;
}

}  // namespace twinfold::detail
