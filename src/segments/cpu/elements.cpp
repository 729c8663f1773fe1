#include <atomic>

#include "segments/cpu_calls.hpp"
#include "segments/element_steps.hpp"
#include "twinfold/segments/detail/cpu_pieces.hpp"

namespace twinfold::detail::segmented {
namespace {

void for_each_result(const executor& on, output_array results, const auto& step) {
  constexpr std::size_t results_per_task = std::size_t{1} << 16;
  for_each_range(on, results.rows * results.width, results_per_task,
                 [&](std::size_t begin, std::size_t end) {
                   for (; begin < end; ++begin) step(begin);
                 });
}

/// Calls visit(segment, begin, end) for ranges of items, in parallel.
void for_each_stretch(const executor& on, index_view offsets, std::size_t items,
                      std::size_t row_bytes, const auto& visit) {
  const tiling tiles = task_tiling(offsets, items, row_bytes);
  cpu_pieces(on, tiles, row_bytes).for_each([&](const piece& part) {
    for_each_part(tiles, part, [&](index_t segment, index_t, index_t begin, index_t end) {
      visit(segment, begin, end);
    });
  });
}

/// Two tasks may share a segment.
template <class Bits>
void note_match(const search_call<Bits>& call, std::size_t at, word item) {
  constexpr auto relaxed = std::memory_order_relaxed;
  if (call.extremes == nullptr)
    return std::atomic_ref(static_cast<std::uint8_t*>(call.results)[at])
        .store(call.is_any, relaxed);
  const std::atomic_ref first(static_cast<word*>(call.results)[at]);
  for (word known = first.load(relaxed);
       item < known && !first.compare_exchange_weak(known, item, relaxed);) {
  }
}

}  // namespace

void search_on_cpu(const executor& on, const fold_request& request, const void* extremes) {
  for_each_result(on, request.results, search_start(request));
  with_search_call(request, extremes, [&](const auto& call) {
    const std::size_t width = call.width;
    for_each_stretch(on, request.offsets, request.items.count(), request.items.values.row_bytes(),
                     [&](index_t segment, index_t begin, index_t end) {
                       for (; begin < end; ++begin) {
                         const auto* row = call.values + call.source.row_of(begin) * width;
                         for (std::size_t column = 0; column < width; ++column) {
                           if (!call.matches(row[column], segment * width + column)) continue;
                           note_match(call, segment * width + column, begin);
                           if (width == 1) return;
                         }
                       }
                     });
  });
}

void finish_logsumexp_on_cpu(const executor& on, const fold_request& request,
                             const void* exp_sums) {
  with_float_format(request.results.type, [&](auto format) {
    for_each_result(on, request.results, logsumexp_step(format, request, exp_sums));
  });
}

void finish_softmax_on_cpu(const executor& on, const softmax_request& request) {
  with_softmax_call(request, [&](const auto& shared_call) {
    for_each_stretch(
        on, request.offsets, request.values.rows, request.values.row_bytes(),
        [&](index_t segment, std::size_t begin, std::size_t end) {
          const auto call = shared_call;  // No result can overwrite a copy, so loops get vectors.
          const auto* summaries = call.summaries + segment * call.width;
          if (call.width == 1) {
            for (const auto summary = *summaries; begin < end; ++begin)
              call.results[begin] = call.step(call.values[begin], call.gradient[begin], summary);
            return;
          }
          for (std::size_t at = begin * call.width; at < end * call.width; at += call.width)
            for (std::size_t i = 0; i < call.width; ++i)
              call.results[at + i] =
                  call.step(call.values[at + i], call.gradient[at + i], summaries[i]);
        });
  });
}

}  // namespace twinfold::detail::segmented
