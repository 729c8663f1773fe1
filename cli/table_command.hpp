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

/// What `group`, `count` and `describe` have in common: they read files, and write a table.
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

  void add_common_options(CLI::App& parser, std::optional<output_options> shown = {});

 private:
  virtual report make_report(std::vector<source> sources, const context& ctx) const = 0;
  /// Asked when the table goes to standard output, and no format is given. A launcher gives its
  /// ranks a terminal, wherever its own output goes.
  virtual std::optional<format> default_format(bool has_ranks) {
    return has_ranks ? std::optional(format::csv) : std::nullopt;
  }
  /// Throws usage_error, before any input is read.
  virtual void check(output& /*destination*/) const {}
  virtual void write(report& table, output destination, bool /*speaks*/) const {
    table.write(std::move(destination));
  }
  void add_order_options(option_adder& writing, output_options shown);

  std::vector<std::string> files_;
  context_options context_;
  std::string output_path_ = "-";
  std::optional<format> format_;
  bool* is_sharded_ = nullptr;
  bool may_join_ = true;
  bool shows_statistics_ = false;
};

}  // namespace twinfold::cli
