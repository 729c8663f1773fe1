#pragma once
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "twinfold/twinfold.hpp"

namespace twinfold::cli {

/// What `group` and `count` have in common.
struct job_request {
  std::variant<group_options, count_options> job;
  std::vector<source> sources;
  context_options context;
  std::string output_path = "-";
  std::optional<format> output_format;
  bool shows_statistics = false;
};

struct devices_request {};

/// For --help and --version.
struct text_request {
  std::string text;
};

using request = std::variant<job_request, devices_request, text_request>;

/// Throws usage_error.
request parse_arguments(int argc, const char* const* argv);

}  // namespace twinfold::cli
