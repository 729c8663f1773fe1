// A value in a model's JSON that knows its place, so that each fault can name it.
#pragma once
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "trees/model/ubjson.hpp"

namespace twinfold::trees {

/// All calls throw input_error where the value is not what they ask for.
class json_field {
 public:
  /// JSON or UBJSON. Messages call it `file`.
  static json_field parse(std::string text, const std::string& file);

  bool has(const char* key) const;
  json_field operator[](const char* key) const;
  std::size_t size() const;
  json_field at(std::size_t index) const;

  const std::string& text() const;
  /// The JSON that this string holds.
  json_field nested() const;
  /// A whole number in a string, as XGBoost writes its parameters.
  std::size_t parameter(std::size_t least, std::size_t most) const;
  std::int64_t integer() const;
  std::vector<std::string> texts() const;
  std::vector<std::int64_t> integers() const;
  /// They need not be finite.
  std::vector<float> floats() const;

  /// The model is damaged here.
  [[noreturn]] void fail(const std::string& fault) const;
  /// The model is whole, but of a kind that is not supported.
  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy) const;

 private:
  using json = model_json;
  struct document;

  json_field(std::shared_ptr<const document> whole, const json& value, std::string path);

  std::shared_ptr<const document> whole_;
  const json* value_;
  std::string path_;
};

}  // namespace twinfold::trees
