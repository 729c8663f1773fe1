#include "progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>

namespace twinfold::cli {
namespace {

constexpr std::size_t bar_width = 24;
constexpr const char* wipe_line = "\r\x1b[K";

}  // namespace

progress_bar::progress_bar() : is_enabled_(isatty(STDERR_FILENO) == 1) {}

void progress_bar::show(const progress& update) {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  if (!is_enabled_ || elapsed.count() < 1) return;
  std::string line = fmt::format("{}{}", wipe_line, update.phase);
  if (const std::uint64_t total = update.total.value_or(0); total != 0) {
    const std::uint64_t done = std::min(update.done, total);
    line += fmt::format(" [{:<{}}] {:3}%", std::string(done * bar_width / total, '#'), bar_width,
                        done * 100 / total);
  }
  if (update.phase == "reading") {
    const double gigabytes = static_cast<double>(update.done) / 1e9;
    line += fmt::format("  {:.2f} GB at {:.2f} GB/s", gigabytes, gigabytes / elapsed.count());
  }
  std::fputs(line.c_str(), stderr);
  is_shown_ = true;
}

void progress_bar::close() {
  if (is_shown_) std::fputs(wipe_line, stderr);
  is_shown_ = false;
  is_enabled_ = false;
}

}  // namespace twinfold::cli
