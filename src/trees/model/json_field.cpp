#include "trees/model/json_field.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {
namespace {

constexpr const char* remedy_for_damage =
    "Copy or save it again. It must be from `twinfold train`, or from XGBoost's save_model.";

/// XGBoost writes these, which JSON lacks. Each becomes a string of as many bytes.
constexpr struct {
  std::string_view written;
  std::string_view as_string;
  float value;
} non_finite_numbers[] = {{"NaN", R"("N")", std::numeric_limits<float>::quiet_NaN()},
                          {"Infinity", R"("+inf  ")", std::numeric_limits<float>::infinity()},
                          {"-Infinity", R"("-inf   ")", -std::numeric_limits<float>::infinity()}};

void quote_non_finite(std::string& text) {
  bool is_in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') is_in_string = !is_in_string;
    if (text[at] == '\\') ++at;
    if (is_in_string || at >= text.size() || (text[at] != 'N' && text[at] != 'I')) continue;
    const std::size_t start = at != 0 && text[at - 1] == '-' ? at - 1 : at;
    for (const auto& [written, as_string, value] : non_finite_numbers) {
      if (text.compare(start, written.size(), written) != 0) continue;
      text.replace(start, written.size(), as_string);
      at = start + written.size() - 1;
    }
  }
}

}  // namespace

struct json_field::document {  // NOLINT(bugprone-exception-escape): the library's destructor.
  std::string file;
  json root;
};

json_field::json_field(std::shared_ptr<const document> whole, const json& value, std::string path)
    : whole_(std::move(whole)), value_(&value), path_(std::move(path)) {}

json_field json_field::parse(std::string text, const std::string& file) {
  if (text.starts_with("binf"))
    throw input_error({file}, "the model is in XGBoost's old binary format",
                      "Save it again under a name that ends in .json or .ubj.");
  auto whole = std::make_shared<document>();
  whole->file = file;
  if (looks_like_ubjson(text)) {
    std::optional<json> parsed = parse_ubjson(text);
    if (!parsed)
      throw input_error({file}, "the model is cut off, or not valid UBJSON", remedy_for_damage);
    whole->root = std::move(*parsed);
    return {whole, whole->root, ""};
  }
  quote_non_finite(text);
  try {
    whole->root = json::parse(text);
  } catch (const json::parse_error& fault) {
    const std::string_view before = std::string_view(text).substr(0, fault.byte - 1);
    throw input_error(
        {file, static_cast<std::uint64_t>(std::ranges::count(before, '\n')) + 1,
         before.size() - before.rfind('\n')},
        fault.byte > text.size() ? "the model is cut off" : "the model is not valid JSON",
        remedy_for_damage);
  } catch (const json::out_of_range&) {
    throw input_error({file}, "the model holds a number that no float can", remedy_for_damage);
  }
  const json& root = whole->root;
  return {std::move(whole), root, ""};
}

bool json_field::has(const char* key) const { return value_->contains(key); }

json_field json_field::operator[](const char* key) const {
  if (!has(key)) fail(fmt::format("has no \"{}\"", key));
  return {whole_, value_->at(key), path_.empty() ? key : path_ + '.' + key};
}

std::size_t json_field::size() const {
  if (!value_->is_array()) fail("is not a list");
  return value_->size();
}

json_field json_field::at(std::size_t index) const {
  if (index >= size()) fail("is too short");
  return {whole_, (*value_)[index], fmt::format("{}[{}]", path_, index)};
}

const std::string& json_field::text() const {
  if (!value_->is_string()) fail("is not a string");
  return value_->get_ref<const std::string&>();
}

json_field json_field::nested() const {
  const auto inner = std::make_shared<document>();
  inner->file = whole_->file;
  inner->root = json::parse(text(), nullptr, /*allow_exceptions=*/false);
  if (inner->root.is_discarded()) fail("cannot be " + detail::quote_for_message(text()));
  return {inner, inner->root, path_};
}

std::size_t json_field::parameter(std::size_t least, std::size_t most) const {
  const std::string& digits = text();
  std::size_t number = 0;
  const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (failure != std::errc{} || end != digits.data() + digits.size() || number < least ||
      number > most)
    fail(fmt::format("is {}, not a number from {} to {}", detail::quote_for_message(digits), least,
                     most));
  return number;
}

std::int64_t json_field::integer() const {
  if (!value_->is_number_integer()) fail("is not a whole number");
  return value_->get<std::int64_t>();
}

std::vector<std::string> json_field::texts() const {
  std::vector<std::string> all(size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = at(i).text();
  return all;
}

std::vector<std::int64_t> json_field::integers() const {
  std::vector<std::int64_t> all(size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    const json& item = (*value_)[i];
    if (!item.is_number_integer() && !item.is_boolean()) at(i).fail("is not a whole number");
    all[i] = item.is_boolean() ? std::int64_t{item.get<bool>()} : item.get<std::int64_t>();
  }
  return all;
}

std::vector<float> json_field::floats() const {
  if (value_->is_number()) return {value_->get<float>()};
  const auto non_finite_at = [&](std::size_t index) {
    for (const auto& [written, as_string, value] : non_finite_numbers)
      if ((*value_)[index] == as_string.substr(1, as_string.size() - 2)) return value;
    at(index).fail("is not a number");
  };
  std::vector<float> all(size());
  for (std::size_t i = 0; i < all.size(); ++i)
    all[i] = (*value_)[i].is_number() ? (*value_)[i].get<float>() : non_finite_at(i);
  return all;
}

void json_field::fail(const std::string& fault) const {
  refuse(fmt::format("the model is damaged: {} {}", path_.empty() ? "it" : path_, fault),
         remedy_for_damage);
}

void json_field::refuse(const std::string& cause, const std::string& remedy) const {
  throw input_error({whole_->file}, cause, remedy);
}

}  // namespace twinfold::trees
