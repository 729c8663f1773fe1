// A table starts with the distance back to its vtable, which has two sizes and then the place of
// each field. A field that is no number holds the distance forward to its value.
#include "formats/parquet/flatbuffers.hpp"

#include <algorithm>
#include <cstring>

#include "formats/parquet/fault.hpp"

namespace twinfold::parquet {
namespace {

constexpr std::size_t slot_size = 4;
constexpr std::size_t vtable_header = 4;

void store_at(std::string& bytes, std::size_t at, std::size_t value,
              std::size_t width = slot_size) {
  std::memcpy(bytes.data() + at, &value, width);
}

std::size_t aligned(std::size_t size) { return (size + slot_size - 1) / slot_size * slot_size; }

}  // namespace

flat_table flat_table::root_of(std::string_view buffer) {
  return {buffer, flat_table(buffer, 0).load(0)};
}

std::uint32_t flat_table::load(std::size_t at, std::size_t width) const {
  expect(at <= buffer_.size() && width <= buffer_.size() - at,
         "its Arrow schema points outside itself");
  std::uint32_t value = 0;
  std::memcpy(&value, buffer_.data() + at, width);
  return value;
}

std::size_t flat_table::place_of(int field) const {
  if (start_ == 0) return 0;
  const std::size_t vtable = start_ - static_cast<std::int32_t>(load(start_));
  const std::size_t entry = vtable_header + 2 * static_cast<std::size_t>(field);
  const std::size_t offset = entry < load(vtable, 2) ? load(vtable + entry, 2) : 0;
  return offset != 0 ? start_ + offset : 0;
}

std::size_t flat_table::target_of(int field) const {
  const std::size_t place = place_of(field);
  return place != 0 ? place + load(place) : 0;
}

std::uint32_t flat_table::integer(int field, std::size_t width, std::uint32_t if_absent) const {
  const std::size_t place = place_of(field);
  return place != 0 ? load(place, width) : if_absent;
}

std::size_t flat_table::count(int field) const {
  const std::size_t start = target_of(field);
  return start != 0 ? load(start) : 0;
}

std::string_view flat_table::text(int field) const {
  const std::size_t size = count(field);
  return size != 0 ? buffer_.substr(target_of(field) + slot_size, size) : "";
}

flat_table flat_table::item(int field, std::size_t index) const {
  if (index >= count(field)) return {};
  const std::size_t place = target_of(field) + slot_size * (1 + index);
  return {buffer_, place + load(place)};
}

flat_builder& flat_builder::integer(int field, std::uint32_t value) {
  slots_.push_back({field, value});
  return *this;
}

flat_builder& flat_builder::text(int field, std::string_view value) {
  std::string bytes = std::string(slot_size, '\0').append(value);
  store_at(bytes, 0, value.size());
  bytes.resize(aligned(bytes.size() + 1));
  slots_.push_back({field, 0, piece{bytes}});
  return *this;
}

flat_builder& flat_builder::table(int field, const flat_builder& value) {
  slots_.push_back({field, 0, value.finished()});
  return *this;
}

flat_builder& flat_builder::tables(int field, const std::vector<flat_builder>& values) {
  std::string bytes(slot_size * (1 + values.size()), '\0');
  store_at(bytes, 0, values.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    point_at(values[i].finished(), slot_size * (1 + i), bytes);
  slots_.push_back({field, 0, piece{bytes}});
  return *this;
}

void flat_builder::point_at(const piece& target, std::size_t offset_place, std::string& bytes) {
  store_at(bytes, offset_place, bytes.size() + target.entry - offset_place);
  bytes += target.bytes;
}

flat_builder::piece flat_builder::finished() const {
  std::size_t vtable_size = vtable_header;
  const auto entry_of = [](const slot& each) {
    return vtable_header + 2 * static_cast<std::size_t>(each.field);
  };
  for (const slot& each : slots_) vtable_size = std::max(vtable_size, entry_of(each) + 2);
  const std::size_t start = aligned(vtable_size);
  std::string bytes(start + slot_size * (1 + slots_.size()), '\0');
  store_at(bytes, 0, vtable_size, 2);
  store_at(bytes, 2, bytes.size() - start, 2);
  store_at(bytes, start, start);
  for (std::size_t place = 0; const slot& each : slots_) {
    store_at(bytes, entry_of(each), place += slot_size, 2);
    store_at(bytes, start + place, each.value);
    if (each.pointed_at) point_at(*each.pointed_at, start + place, bytes);
  }
  return {bytes, start};
}

std::string flat_builder::buffer() const {
  std::string bytes(slot_size, '\0');
  point_at(finished(), 0, bytes);
  return bytes;
}

}  // namespace twinfold::parquet
