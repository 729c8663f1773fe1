#pragma once
#include <chrono>

#include "twinfold/core/context.hpp"

namespace twinfold::cli {

/// One line on standard error, shown once the work has taken a second, if that is a terminal.
class progress_bar {
 public:
  progress_bar();
  progress_bar(const progress_bar&) = delete;
  progress_bar& operator=(const progress_bar&) = delete;
  ~progress_bar() { close(); }

  void show(const progress& update);
  /// Wipes the line, and shows no more.
  void close();

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool is_enabled_;
  bool is_shown_ = false;
};

}  // namespace twinfold::cli
