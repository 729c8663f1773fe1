#include "formats/parquet/schema.hpp"

#include <fmt/format.h>

#include <bit>

#include "formats/parquet/arrow_schema.hpp"
#include "formats/parquet/fault.hpp"

namespace twinfold::parquet {

using namespace detail;

namespace {

constexpr std::size_t deepest_schema = 100;
constexpr std::size_t most_name_bytes = 64 << 20;
constexpr const char* unreadable = "?";

physical_form physical_form_of(const schema_element& leaf, physical_type type) {
  constexpr std::size_t widths[] = {1, 4, 8, 12, 4, 8, 0};
  expect(type <= physical_type::fixed, "a column has no known type");
  expect(type != physical_type::fixed || leaf.fixed_size != 0, "a column's values have no size");
  return {type, type == physical_type::fixed ? leaf.fixed_size : widths[static_cast<int>(type)]};
}

std::string decimal_format(const annotation& means) {
  if (means.precision < 1 || means.precision > 2 * wide_digits || means.scale < 0 ||
      means.scale > means.precision)
    return unreadable;
  return fmt::format("d:{},{}{}", means.precision, means.scale,
                     means.precision > wide_digits ? ",256" : "");
}

std::string integer_format(const annotation& means, std::size_t width) {
  const bool is_long = width == sizeof(std::int64_t);
  switch (means.type) {
    case logical_type::decimal: return decimal_format(means);
    case logical_type::date: return is_long ? unreadable : "tdD";
    case logical_type::time:
      return is_long == (means.unit != 'm') ? fmt::format("tt{}", means.unit) : unreadable;
    case logical_type::timestamp:
      return is_long ? fmt::format("ts{}:{}", means.unit, means.is_utc ? "UTC" : "") : unreadable;
    case logical_type::integer: {
      const bool is_short = !is_long && (means.bits == 8 || means.bits == 16);
      const int step = std::countr_zero(is_short ? static_cast<unsigned>(means.bits / 8) : width);
      return {(means.is_signed ? "csil" : "CSIL")[step]};
    }
    default: return is_long ? "l" : "i";
  }
}

/// An annotation that is not known leaves the physical type.
std::string format_of(const annotation& means, physical_form physical, bool is_from_spark) {
  using enum logical_type;
  if (means.type == null) return "n";
  switch (physical.type) {
    case physical_type::boolean: return "b";
    case physical_type::int32:
    case physical_type::int64: return integer_format(means, physical.width);
    // Spark has only microseconds, and so may have years that nanoseconds cannot count.
    case physical_type::int96: return is_from_spark ? "tsu:" : "tsn:";
    case physical_type::float32: return "f";
    case physical_type::float64: return "g";
    default: break;
  }
  if (means.type == decimal) return decimal_format(means);
  if (physical.type == physical_type::bytes)
    return means.type == string || means.type == enumeration || means.type == json ? "u" : "z";
  if (means.type == uuid && physical.width == 16) return "u";
  if (means.type == float16 && physical.width == 2) return "e";
  return means.type == interval ? unreadable : fmt::format("w:{}", physical.width);
}

class schema_flattener {
 public:
  explicit schema_flattener(const file_metadata& file) : file_(file) {
    add_children(take_element(), arrow_field::root_of(file.arrow_schema, arrow_schema_), "", 0, 0);
  }

  std::vector<file_column> columns;

 private:
  const schema_element& take_element() {
    expect(next_ < file_.schema.size(), "its schema ends too soon");
    return file_.schema[next_++];
  }

  void add_children(const schema_element& parent, const arrow_field& described,
                    const std::string& prefix, std::uint32_t parent_level, std::size_t depth) {
    expect(depth <= deepest_schema, "its schema is nested over 100 deep");
    for (std::size_t index = 0; index < parent.children; ++index) {
      const schema_element& child = take_element();
      const std::string name = prefix + std::string(child.name);
      expect((name_bytes_ += name.size()) <= most_name_bytes, "its columns' names are too long");
      const std::uint32_t level = parent_level + (child.repeats == repetition::optional ? 1 : 0);
      if (child.repeats == repetition::repeated || child.means.type == logical_type::list ||
          child.means.type == logical_type::map) {
        columns.push_back({{name, column_type(unreadable)}});
        pass_over(child);
      } else if (child.children == 0 && child.type) {
        const physical_form physical = physical_form_of(child, *child.type);
        field leaf{name, column_type(format_of(child.means, physical, file_.is_from_spark))};
        const bool is_uuid = physical.type == physical_type::fixed && leaf.values.is_utf8;
        described.child(index, child.name).refine(leaf);
        columns.push_back({std::move(leaf), physical, is_uuid, chunks_++, level});
      } else {
        add_children(child, described.child(index, child.name), name + '.', level, depth + 1);
      }
    }
  }

  void pass_over(const schema_element& top) {
    const schema_element* next = &top;
    for (std::size_t left = 0;; --left, next = &take_element()) {
      if (next->children == 0 && next->type) ++chunks_;
      left += next->children;
      if (left == 0) return;
    }
  }

  const file_metadata& file_;
  std::string arrow_schema_;
  std::size_t next_ = 0;
  std::size_t chunks_ = 0;
  std::size_t name_bytes_ = 0;
};

}  // namespace

std::vector<file_column> columns_of(const file_metadata& file) {
  return schema_flattener(file).columns;
}

}  // namespace twinfold::parquet
