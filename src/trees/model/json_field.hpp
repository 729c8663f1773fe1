// A value in a model's JSON that knows its place, so that each fault can name it.
#pragma once
#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace twinfold::trees {

/// All calls throw input_error where the value is not what they ask for.
class json_field {
 public:
  /// Messages call the text `file`.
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
  std::vector<std::string> texts() const;
  std::vector<std::int64_t> integers() const;
  /// NaN where XGBoost has written a number that is not finite.
  std::vector<float> floats() const;

  /// The model is damaged here.
  [[noreturn]] void fail(const std::string& fault) const;
  /// The model is whole, but of a kind that is not supported.
  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy) const;

 private:
  // With floats, since a number that is rounded to a double first may end as another float.
  using json = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t,
                                    std::uint64_t, float>;
  struct document;

  json_field(std::shared_ptr<const document> whole, const json& value, std::string path);

  std::shared_ptr<const document> whole_;
  const json* value_;
  std::string path_;
};

}  // namespace twinfold::trees
