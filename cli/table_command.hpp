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
    return "Give --memory a limit that this machine can meet, past which it spills to disk.";
  }

 protected:
  /// The members of a command's options that shape its output.
  struct output_options {
    std::vector<std::string>& sort;
    std::optional<std::uint64_t>& limit;
    std::optional<std::uint64_t>& top;
    std::optional<unsigned>& round;
    bool& sharded;
  };

  void add_common_options(CLI::App& parser, output_options shown);

 private:
  virtual report make_report(std::vector<source> sources, const context& ctx) const = 0;

  std::vector<std::string> files_;
  context_options context_;
  std::string output_path_ = "-";
  std::optional<format> format_;
  bool* is_sharded_ = nullptr;
  bool may_join_ = true;
  bool shows_statistics_ = false;
};

}  // namespace twinfold::cli
