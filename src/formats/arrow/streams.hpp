// Tables in and out through the C stream interface, with no copy.
#pragma once
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/arrow/abi.hpp"
#include "formats/arrow/table.hpp"

namespace twinfold::arrow {

/// A stream of anything but structs is a table of one column. All calls throw input_error.
class stream_reader {
 public:
  /// Takes `stream` over. Messages call it `name`.
  stream_reader(c_stream& stream, std::string name);

  const std::string& name() const { return name_; }
  const std::vector<field>& fields() const { return fields_; }
  std::optional<batch> next();
  table read_all();

 private:
  void check(int status);

  held<c_stream> stream_;
  std::string name_;
  std::vector<field> fields_;
  bool has_structs_ = false;
};

c_schema export_schema(const std::vector<field>& fields);
c_stream export_stream(std::shared_ptr<const table> rows);

}  // namespace twinfold::arrow
