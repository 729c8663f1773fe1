// What the fuzz targets share. An input's first two bytes choose the settings, and the rest is
// text.
#pragma once
#include <hwy/targets.h>

#include <string>
#include <utility>

#include "twinfold/twinfold.hpp"

namespace fuzz {

class settings {
 public:
  explicit settings(unsigned bits) : bits_(bits) {}

  unsigned below(std::size_t limit) {
    return std::exchange(bits_, static_cast<unsigned>(bits_ / limit)) %
           static_cast<unsigned>(limit);
  }
  bool flag() { return below(2) == 1; }

  void choose_instruction_set() {
    static const auto targets = hwy::SupportedAndGeneratedTargets();
    hwy::SetSupportedTargetsForTest(targets[below(4) % targets.size()]);
  }

  twinfold::context choose_context() {
    constexpr std::size_t chunk_sizes[] = {4096, 1, 5, 70};
    return twinfold::context(
        {.device = twinfold::device::cpu, .threads = 1, .chunk_size = chunk_sizes[below(4)]});
  }

 private:
  unsigned bits_;
};

/// The result, or "refused".
inline std::string grouped(std::string_view data, const twinfold::group_options& options,
                           const twinfold::context& ctx) {
  try {
    return twinfold::group({twinfold::source::memory(data)}, options, ctx).to_string();
  } catch (const twinfold::input_error&) {
    return "refused";
  } catch (const twinfold::usage_error&) {
    return "refused";
  }
}

inline twinfold::context in_chunks_of(std::size_t size) {
  return twinfold::context(
      {.device = twinfold::device::cpu, .threads = 1, .chunk_size = size, .memory = 256 << 20});
}

/// Each returns what is wrong, or nothing.
std::string check_rows(settings chosen, const std::string& text);
std::string check_numbers(settings chosen, const std::string& text);
std::string check_dialect(settings chosen, const std::string& text);
std::string check_model(settings chosen, const std::string& text);
std::string check_parquet(settings chosen, const std::string& text);
std::string check_json(settings chosen, const std::string& text);
std::string check_expression(settings chosen, const std::string& text);

using check = std::string (*)(settings, const std::string&);

inline std::string run(check target, const std::string& input) {
  if (input.size() < 2) return "";
  const auto byte = [&](std::size_t at) {
    return static_cast<unsigned>(static_cast<unsigned char>(input[at]));
  };
  std::string fault = target(settings(byte(0) | byte(1) << 8), input.substr(2));
  hwy::SetSupportedTargetsForTest(0);
  return fault;
}

}  // namespace fuzz
