#include "formats/arrow/field_metadata.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace twinfold::arrow {

using namespace detail;

metadata_pairs pairs_in(const char* encoded) {
  if (encoded == nullptr) return {};
  const auto take_size = [&] {
    return copy_object<std::uint32_t>(std::exchange(encoded, encoded + sizeof(std::uint32_t)));
  };
  const auto take_text = [&] {
    const std::size_t size = take_size();
    return std::string_view(std::exchange(encoded, encoded + size), size);
  };
  metadata_pairs pairs(take_size());
  for (auto& [key, value] : pairs) {
    key = take_text();
    value = take_text();
  }
  return pairs;
}

void set_metadata(field& column, const metadata_pairs& pairs) {
  if (pairs.empty()) return;
  const auto add_size = [&](std::size_t size) -> std::string& {
    return column.metadata.append(reinterpret_cast<const char*>(&size), sizeof(std::uint32_t));
  };
  add_size(pairs.size());
  for (const auto& [key, value] : pairs)
    for (const std::string_view text : {key, value}) add_size(text.size()) += text;

  const auto value_of = [&](std::string_view key) {
    const auto found = std::ranges::find(pairs, key, &metadata_pairs::value_type::first);
    return found != pairs.end() ? found->second : "";
  };
  if (value_of("ARROW:extension:name") != "pandas.period") return;
  const auto quoted = split(value_of("ARROW:extension:metadata"), '"');  // Like {"freq": "M"}.
  column.values.means = meaning::period;
  column.values.frequency = quoted.size() > 3 ? quoted[3] : "";
}

}  // namespace twinfold::arrow
