#pragma once
#include <exception>
#include <memory>
#include <set>

#include "formats/csv/chunk.hpp"
#include "formats/jsonl/field_reader.hpp"

namespace twinfold::jsonl {

/// Turns chunks of JSON lines into chunks of rows, for one worker.
class row_picker {
 public:
  /// Changes `part`, whose rows last until the next call. They have an anchor for each line.
  /// Returns the error for a bad line, and then has only the rows before that.
  std::exception_ptr pick(detail::chunk& part);

  /// As `field_reader::names_met`.
  void add_names_met(std::set<std::string>& names) const;

 private:
  std::unique_ptr<field_reader> reader_;
  std::set<std::string> earlier_names_;
};

}  // namespace twinfold::jsonl
