#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "twinfold/core/context.hpp"
#include "twinfold/io/source.hpp"
#include "twinfold/jobs/report.hpp"

namespace twinfold::cli {

/// What `group` and `count` have in common: they read files, and write a table.
class table_command : public command {
 public:
  /// Ends the process once the table is written.
  void run() final;
  std::string remedy_for_no_memory() const final {
    return "The groups must fit in memory: use fewer key columns, or a larger machine.";
  }

 protected:
  void add_common_options(CLI::App& parser, std::optional<std::uint64_t>& top,
                          std::optional<unsigned>& round);

 private:
  virtual report make_report(std::vector<source> sources, const context& ctx) const = 0;

  std::vector<std::string> files_;
  context_options context_;
  std::string output_path_ = "-";
  std::optional<format> format_;
  bool shows_statistics_ = false;
};

}  // namespace twinfold::cli
