#include "columns/categories.hpp"

#include <algorithm>

namespace twinfold::detail {
namespace {

/// Bytes that are equal just for equal values.
std::string_view name_of(const column_view& values, std::size_t row, wide_integer<4>& space) {
  if (is_text(values.stored)) return values.cell(row);
  space = values.units(row);
  return {reinterpret_cast<const char*>(&space), sizeof space};
}

}  // namespace

std::optional<std::size_t> categories::find(const column_view& values, std::size_t row) const {
  wide_integer<4> space;
  const auto found = places_.find(name_of(values, row, space));
  return found == places_.end() ? std::nullopt : std::optional(found->second);
}

std::size_t categories::add(const column_view& values, std::size_t row) {
  if (const auto found = find(values, row)) return *found;
  wide_integer<4> space;
  const std::string& name = names_.emplace_back(name_of(values, row, space));
  places_.emplace(name, size() - 1);
  if (is_text(values.stored)) {
    kind_ = {.stored = storage::pointed_text, .width = sizeof(bytes)};
    texts_.emplace_back(name);
  } else if (values.stored == storage::bits) {
    kind_ = {.stored = storage::unsigned_integers, .width = 1};
    fixed_ += name[0];
  } else {
    kind_ = {.stored = values.stored, .scale = values.scale, .width = values.width};
    fixed_.append(values.values + values.place_of(row) * values.width, values.width);
  }
  return size() - 1;
}

column_view categories::values() const {
  column_view all = kind_;
  all.values = is_text(all.stored) ? reinterpret_cast<const char*>(texts_.data()) : fixed_.data();
  return all;
}

}  // namespace twinfold::detail
