#include "query/expr/character_table.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <vector>

namespace twinfold::detail {
namespace {

character_table::facts facts_of(std::int32_t code_point) {
  const utf8proc_property_t& property = *utf8proc_get_property(code_point);
  character_table::facts found{.folded = {},
                               .folded_size = 0,
                               .is_punctuation = property.category >= UTF8PROC_CATEGORY_PC &&
                                                 property.category <= UTF8PROC_CATEGORY_PO};
  if (property.casefold_seqindex == UINT16_MAX) return found;

  // Unicode promises at most three characters. They have never taken more than six bytes.
  std::array<utf8proc_int32_t, 3> folded{};
  std::array<utf8proc_uint8_t, 4 * folded.size()> text{};
  std::size_t size = 0;
  utf8proc_decompose_char(code_point, folded.data(), folded.size(), UTF8PROC_CASEFOLD, nullptr);
  for (const utf8proc_int32_t each : folded)
    if (each != 0) size += static_cast<std::size_t>(utf8proc_encode_char(each, &text[size]));
  if (size > sizeof found.folded) return found;
  std::copy_n(text.begin(), size, found.folded);
  found.folded_size = static_cast<std::uint8_t>(size);
  return found;
}

struct table_storage {
  std::vector<std::uint16_t> page_numbers;
  std::vector<character_table::facts> pages{character_table::page_size};

  table_storage() {
    std::array<character_table::facts, character_table::page_size> page{};
    for (std::int32_t code_point = 0; code_point < std::int32_t{character_table::limit};) {
      for (character_table::facts& each : page) each = facts_of(code_point++);
      const bool is_blank = std::ranges::none_of(
          page, [](const auto& each) { return each.folded_size != 0 || each.is_punctuation; });
      page_numbers.push_back(is_blank ? 0 : static_cast<std::uint16_t>(pages.size() / page.size()));
      if (!is_blank) pages.insert(pages.end(), page.begin(), page.end());
    }
  }
};

}  // namespace

character_table unicode_facts() {
  static const table_storage storage;
  return {storage.page_numbers, storage.pages};
}

}  // namespace twinfold::detail
