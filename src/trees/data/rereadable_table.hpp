#pragma once
#include <deque>
#include <string>
#include <vector>

#include "formats/csv/opening/table_hints.hpp"
#include "twinfold/cluster/communicator.hpp"
#include "twinfold/io/input.hpp"

namespace twinfold::trees {

/// A table that can be read twice, and that all ranks see alike. Pipes are kept in memory.
class rereadable_table {
 public:
  rereadable_table(const std::vector<source>& sources, const table_options& options,
                   const detail::table_hints& hints, communicator& ranks);

  const table_input& rows() const { return rows_; }
  /// That of the first source.
  std::string name() const;

 private:
  table_input open(std::vector<source> sources, const table_options& options,
                   const detail::table_hints& hints, communicator& ranks);

  std::deque<std::string> piped_;
  table_input rows_;
};

}  // namespace twinfold::trees
