#include "segments/checks.hpp"

#include <fmt/format.h>

#include <limits>

#include "core/text.hpp"
#include "segments/cpu_calls.hpp"
#include "segments/gpu_calls.hpp"
#include "twinfold/core/error.hpp"
#include "twinfold/segments/detail/indices.hpp"

namespace twinfold::detail::segmented {
namespace {

constexpr const char* offsets_rule =
    "Offsets start at 0, never decrease, and end at the number of items.";

bool overlap(const argument& a, const argument& b) {
  const auto a_start = reinterpret_cast<std::uintptr_t>(a.data);
  const auto b_start = reinterpret_cast<std::uintptr_t>(b.data);
  return greater(a_start, b_start) < lesser(a_start + a.bytes, b_start + b.bytes);
}

std::string length_of(const argument& array) {
  return counted(array.size, array.width == 1 ? "item" : "row");
}

}  // namespace

void checks::refuse(const std::string& cause, const std::string& remedy) const {
  throw usage_error(fmt::format("{}: {}", call_, cause), remedy);
}

void checks::memory(std::initializer_list<argument> inputs,
                    std::initializer_list<argument> outputs) const {
  for (const auto& arrays : {inputs, outputs}) {
    for (const argument& array : arrays) {
      if (array.bytes == 0) continue;
      if (array.data == nullptr)
        refuse(fmt::format("`{}` is a null pointer to {}", array.name, length_of(array)),
               "Give it memory.");
      if (on_.is_gpu() && on_.is_checked() && !gpu_can_reach(array.data))
        refuse(fmt::format("`{}` is not in memory that the current GPU can reach", array.name),
               "Copy it to that GPU, or pass on_cpu().");
      for (const argument& output : outputs)
        if (&output != &array && overlap(output, array))
          refuse(fmt::format("`{}` overlaps `{}`", output.name, array.name),
                 "Give the output memory of its own.");
    }
  }
}

void checks::length(const argument& array, std::size_t size, const char* rule) const {
  if (array.size != size)
    refuse(fmt::format("`{}` has {} but needs {}", array.name, length_of(array), size),
           fmt::format("Give it {}.", rule));
}

void checks::width(const argument& array, std::size_t width) const {
  if (array.width != width)
    refuse(
        fmt::format("`{}` has {} but needs {}", array.name, counted(array.width, "column"), width),
        "Runs and scans take single items, and the other calls rows of one width.");
}

void checks::holds(const char* name, index_view array, std::size_t largest) const {
  const std::size_t limit = array.is_signed() ? std::numeric_limits<std::int32_t>::max()
                                              : std::numeric_limits<std::uint32_t>::max();
  if (!array.is_wide() && largest > limit)
    refuse(fmt::format("`{}` has 32-bit integers, which cannot hold {}", name, largest),
           "Give it 64-bit integers.");
}

std::size_t checks::sizes(const char* name, index_view sizes, const survey& found) const {
  if (found.first_fault != survey::none)
    refuse(fmt::format("{}[{}] is {}", name, found.first_fault, shown(sizes, found.first_fault)),
           "A size is from 0 to 2^63 - 1.");
  if (found.total == survey::none)
    refuse(fmt::format("`{}` adds up to more than 2^63 - 1", name), "Check that these are sizes.");
  return static_cast<std::size_t>(found.total);
}

void checks::sizes_fill(const char* name, index_view sizes, const std::optional<survey>& found,
                        const argument& output) const {
  if (!found && sizes.size() != 0) return;
  const std::size_t total = found ? this->sizes(name, sizes, *found) : 0;
  if (total != output.size)
    refuse(fmt::format("`{}` has {} but `{}` adds up to {}", output.name, length_of(output), name,
                       total),
           "Make the output as long as total_size says.");
}

void checks::offsets(index_view offsets, std::size_t items, const char* source) const {
  holds("offsets", offsets, items);
  index_t last = segments_of(offsets) == 0 ? 0 : static_cast<index_t>(items);
  if (on_.is_checked()) {
    const survey found = on_.is_gpu() ? survey_offsets_on_gpu(on_.stream(), offsets)
                                      : survey_offsets_on_cpu(on_, offsets);
    const index_t at = found.first_fault;
    if (at == 0) refuse(fmt::format("offsets[0] is {}", shown(offsets, 0)), offsets_rule);
    if (at != survey::none)
      refuse(fmt::format("offsets[{}] is {}, after {}", at, shown(offsets, at),
                         shown(offsets, at - 1)),
             offsets_rule);
    last = found.total;
  }
  if (static_cast<std::size_t>(last) != items)
    refuse(fmt::format("`offsets` ends at {} but {} is {}", last, source, items), offsets_rule);
}

std::size_t checks::last_offset(index_view offsets) const {
  memory({{"offsets", offsets}}, {});
  const auto at = static_cast<index_t>(segments_of(offsets));
  const index_t last = read(offsets, at);
  if (last < 0) refuse(fmt::format("offsets[{}] is {}", at, shown(offsets, at)), offsets_rule);
  return static_cast<std::size_t>(last);
}

void checks::ids(const char* name, index_view ids, std::size_t limit,
                 const char* counted_as) const {
  if (ids.size() == 0 || (limit > 0 && !on_.is_checked())) return;
  const index_t at = limit == 0     ? 0
                     : on_.is_gpu() ? find_stray_id_on_gpu(on_.stream(), ids, limit)
                                    : find_stray_id_on_cpu(on_, ids, limit);
  if (at == survey::none) return;
  refuse(fmt::format("{}[{}] is {}, but there {} {}", name, at, shown(ids, at),
                     limit == 1 ? "is" : "are", counted(limit, counted_as)),
         fmt::format("Number the {}s from 0, and have one for each id.", counted_as));
}

std::size_t checks::segments_of(index_view offsets) const {
  if (offsets.size() == 0)
    refuse("`offsets` is empty", "Give it one more item than there are segments: {0} for none.");
  return offsets.size() - 1;
}

index_t checks::read(index_view from, index_t at) const {
  return on_.is_gpu() ? read_on_gpu(on_.stream(), from, at) : load_signed(from, at);
}

std::string checks::shown(index_view from, index_t at) const {
  const index_t value = read(from, at);
  return from.is_signed() ? std::to_string(value)
                          : std::to_string(static_cast<std::uint64_t>(value));
}

}  // namespace twinfold::detail::segmented
