#include "trees/model/ubjson.hpp"

#include <bit>
#include <nlohmann/json.hpp>
#include <utility>

#include "twinfold/core/error.hpp"

namespace twinfold::trees {
namespace {

/// A few bytes can promise billions of items, and the parser recurses. This keeps nothing.
class ubjson_bounds final : public model_json::json_sax_t {
 public:
  explicit ubjson_bounds(std::size_t bytes) : values_left_(bytes) {}

  bool null() override { return take_value(); }
  bool boolean(bool /*value*/) override { return take_value(); }
  bool number_integer(std::int64_t /*value*/) override { return take_value(); }
  bool number_unsigned(std::uint64_t /*value*/) override { return take_value(); }
  bool number_float(float /*value*/, const std::string& /*text*/) override { return take_value(); }
  bool string(std::string& /*value*/) override { return take_value(); }
  bool binary(binary_t& /*value*/) override { return take_value(); }
  bool key(std::string& /*name*/) override { return true; }
  bool start_object(std::size_t size) override { return enter(size); }
  bool start_array(std::size_t size) override { return enter(size); }
  bool end_object() override { return depth_-- != 0; }
  bool end_array() override { return depth_-- != 0; }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const model_json::exception& /*fault*/) override {
    return false;
  }

 private:
  bool take_value() { return values_left_-- != 0; }
  bool enter(std::size_t size) {
    constexpr std::size_t deepest = 32;
    return (size == SIZE_MAX || size < values_left_) && ++depth_ <= deepest && take_value();
  }

  std::size_t values_left_;
  std::size_t depth_ = 0;
};

void append_big_endian(char type, std::uint64_t bits, std::size_t size, std::string& out) {
  out += type;
  while (size-- != 0) out += static_cast<char>(bits >> 8 * size);
}

void append_ubjson_text(const std::string& text, std::string& out) {
  append_big_endian('L', text.size(), 8, out);
  out += text;
}

/// The library's own writer gives lengths their shortest type, but XGBoost reads only `L`.
void append_ubjson(const model_json& value, std::string& out) {
  if (value.is_object()) {
    out += '{';
    for (const auto& [key, member] : value.items()) {
      append_ubjson_text(key, out);
      append_ubjson(member, out);
    }
    out += '}';
  } else if (value.is_array()) {
    append_big_endian('L', value.size(), 8, out += "[#");
    for (const model_json& item : value) append_ubjson(item, out);
  } else if (value.is_string()) {
    append_ubjson_text(value.get_ref<const std::string&>(), out += 'S');
  } else if (value.is_number_float()) {
    append_big_endian('d', std::bit_cast<std::uint32_t>(value.get<float>()), 4, out);
  } else if (const auto number = value.get<std::int64_t>(); std::in_range<std::int8_t>(number)) {
    append_big_endian('i', value.get<std::uint64_t>(), 1, out);
  } else if (std::in_range<std::int32_t>(number)) {
    append_big_endian('l', value.get<std::uint64_t>(), 4, out);
  } else {
    append_big_endian('L', value.get<std::uint64_t>(), 8, out);
  }
}

}  // namespace

bool looks_like_ubjson(std::string_view bytes) {
  return bytes.starts_with('{') && bytes.find_first_of("iUIlL$#") == 1;
}

std::optional<model_json> parse_ubjson(std::string_view bytes) {
  ubjson_bounds bounds(bytes.size());
  if (!model_json::sax_parse(bytes, &bounds, model_json::input_format_t::ubjson))
    return std::nullopt;
  return model_json::from_ubjson(bytes);
}

std::string json_to_ubjson(std::string_view json) {
  const model_json parsed = model_json::parse(json, nullptr, /*allow_exceptions=*/false);
  if (parsed.is_discarded())
    throw output_error("the model has a name that is not UTF-8, which UBJSON cannot hold",
                       "Give its features and classes other names.");
  std::string out;
  append_ubjson(parsed, out);
  return out;
}

}  // namespace twinfold::trees
