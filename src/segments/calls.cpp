// Checks each call's arguments, and hands it to a device.
#include <fmt/format.h>

#include <optional>

#include "core/text.hpp"
#include "segments/checks.hpp"
#include "segments/cpu_calls.hpp"
#include "segments/gpu_calls.hpp"
#include "twinfold/segments/detail/indices.hpp"
#include "twinfold/segments/expand.hpp"

namespace twinfold {

using namespace detail::segmented;

namespace {

/// Sizes as a device works from them, and what was found in them if the executor is checked.
struct surveyed_sizes {
  surveyed_sizes(const executor& on, index_view sizes) {
    if (!on.is_gpu())
      found = bundles.emplace(on, sizes).found;
    else if (on.is_checked())
      found = survey_sizes_on_gpu(on.stream(), sizes);
  }

  std::optional<bundled_sizes> bundles;
  std::optional<survey> found;
};

void check_ids_hold(const checks& check, mutable_index_view ids, std::size_t segments) {
  if (segments > 0) check.holds("ids", ids, segments - 1);
}

void check_runs(const checks& check, input_array values, output_array run_values,
                mutable_index_view offsets) {
  check.width({"values", values}, 1);
  check.width({"run_values", run_values}, 1);
  check.length({"offsets", offsets}, run_values.rows + 1, "one more than `run_values` has");
  check.holds("offsets", offsets, values.rows);
}

void check_runs_fit(const checks& check, std::size_t runs, output_array run_values) {
  if (runs > run_values.rows)
    check.refuse(fmt::format("`run_values` has room for {} but there are {}",
                             detail::counted(run_values.rows, "run"), runs),
                 "Make it as long as count_runs says, or as long as `values`.");
}

/// Returns the number of runs. On the GPU, waits for it.
std::size_t encode(const executor& on, input_array values, void* run_values,
                   mutable_index_view offsets) {
  return on.is_gpu() ? encode_runs_on_gpu(on.stream(), values, run_values, offsets)
                     : encode_runs_on_cpu(on, values, run_values, offsets);
}

/// The CPU learns the number of runs on its way. The GPU needs a pass for it.
void count_first_if_checked(const checks& check, const executor& on, input_array values,
                            output_array run_values) {
  if (on.is_gpu() && on.is_checked() && run_values.rows < values.rows)
    check_runs_fit(check, encode(on, values, nullptr, {}), run_values);
}

const char* scan_name(bool is_exclusive) {
  return is_exclusive ? "segmented_exclusive_scan" : "segmented_scan";
}

}  // namespace

std::size_t total_size(const executor& on, index_view sizes) {
  const executor checked = on.checked();
  const checks check("total_size", checked);
  check.memory({{"sizes", sizes}}, {});
  return check.sizes("sizes", sizes, surveyed_sizes(checked, sizes).found.value());
}

void offsets_from_sizes(const executor& on, index_view sizes, mutable_index_view offsets) {
  const checks check("offsets_from_sizes", on);
  check.length({"offsets", offsets}, sizes.size() + 1, "one more than `sizes` has");
  check.memory({{"sizes", sizes}}, {{"offsets", offsets}});
  const surveyed_sizes surveyed(on, sizes);
  if (surveyed.found) check.holds("offsets", offsets, check.sizes("sizes", sizes, *surveyed.found));
  if (on.is_gpu()) return offsets_on_gpu(on.stream(), sizes, offsets);
  offsets_on_cpu(on, surveyed.bundles.value(), offsets);
}

void segment_ids(const executor& on, index_view sizes, mutable_index_view ids) {
  const checks check("segment_ids", on);
  check_ids_hold(check, ids, sizes.size());
  check.memory({{"sizes", sizes}}, {{"ids", ids}});
  const surveyed_sizes surveyed(on, sizes);
  check.sizes_fill("sizes", sizes, surveyed.found, {"ids", ids});
  if (ids.size() == 0) return;
  if (on.is_gpu()) return ids_from_sizes_on_gpu(on.stream(), sizes, ids);
  ids_from_sizes_on_cpu(on, surveyed.bundles.value(), ids);
}

void segment_ids_from_offsets(const executor& on, index_view offsets, mutable_index_view ids) {
  const checks check("segment_ids_from_offsets", on);
  check_ids_hold(check, ids, check.segments_of(offsets));
  check.memory({{"offsets", offsets}}, {{"ids", ids}});
  check.offsets(offsets, ids.size(), "the length of `ids`");
  if (ids.size() == 0) return;
  if (on.is_gpu()) return ids_from_offsets_on_gpu(on.stream(), offsets, ids);
  ids_from_offsets_on_cpu(on, offsets, ids);
}

namespace detail::segmented {

void repeat(const executor& on, input_array values, index_view counts, output_array repeated) {
  const checks check("repeat", on);
  check.length({"counts", counts}, values.rows, "one for each of `values`");
  check.width({"repeated", repeated}, values.width);
  check.memory({{"values", values}, {"counts", counts}}, {{"repeated", repeated}});
  const surveyed_sizes surveyed(on, counts);
  check.sizes_fill("counts", counts, surveyed.found, {"repeated", repeated});
  if (repeated.rows == 0 || repeated.width == 0) return;
  if (on.is_gpu()) return repeat_on_gpu(on.stream(), values, counts, repeated);
  repeat_on_cpu(on, values, surveyed.bundles.value(), repeated);
}

void gather(const executor& on, input_array values, index_view index, output_array results) {
  const checks check("gather", on);
  check.length({"results", results}, index.size(), "one for each of `index`");
  check.width({"results", results}, values.width);
  check.memory({{"values", values}, {"index", index}}, {{"results", results}});
  check.ids("index", index, values.rows, "value");
  if (results.rows == 0 || results.width == 0) return;
  if (on.is_gpu()) return gather_on_gpu(on.stream(), values, index, results);
  gather_on_cpu(on, values, index, results);
}

bool check_for_each_item(const executor& on, index_view offsets, std::size_t items) {
  const checks check("for_each_item", on);
  check.memory({{"offsets", offsets}}, {});
  check.offsets(offsets, items, "`items`");
  return items > 0;
}

std::size_t last_offset(const executor& on, index_view offsets) {
  return checks("for_each_item", on).last_offset(offsets);
}

void run_counts(const executor& on, input_array values, mutable_index_view counts) {
  const checks check("run_counts", on);
  check.width({"values", values}, 1);
  check.length({"counts", counts}, values.rows, "one for each of `values`");
  check.holds("counts", counts, values.rows);
  check.memory({{"values", values}}, {{"counts", counts}});
  if (values.rows == 0) return;
  if (on.is_gpu()) return run_counts_on_gpu(on.stream(), values, counts);
  run_counts_on_cpu(on, values, counts);
}

std::size_t count_runs(const executor& on, input_array values) {
  const checks check("count_runs", on);
  check.width({"values", values}, 1);
  check.memory({{"values", values}}, {});
  return encode(on, values, nullptr, {});
}

std::size_t encode_runs(const executor& on, input_array values, output_array run_values,
                        mutable_index_view offsets) {
  const checks check("run_length_encode", on);
  check_runs(check, values, run_values, offsets);
  check.memory({{"values", values}}, {{"run_values", run_values}, {"offsets", offsets}});
  count_first_if_checked(check, on, values, run_values);
  const std::size_t runs = encode(on, values, run_values.data, offsets);
  check_runs_fit(check, runs, run_values);
  return runs;
}

void encode_runs(const executor& on, input_array values, output_array run_values,
                 mutable_index_view offsets, mutable_index_view run_count) {
  const checks check("run_length_encode", on);
  check_runs(check, values, run_values, offsets);
  check.length({"run_count", run_count}, 1, "room for one number");
  check.holds("run_count", run_count, values.rows);
  check.memory({{"values", values}},
               {{"run_values", run_values}, {"offsets", offsets}, {"run_count", run_count}});
  count_first_if_checked(check, on, values, run_values);
  if (on.is_gpu())
    return encode_runs_on_gpu(on.stream(), values, run_values.data, offsets, run_count);
  const std::size_t runs = encode(on, values, run_values.data, offsets);
  check_runs_fit(check, runs, run_values);
  store(run_count, 0, static_cast<index_t>(runs));
}

bool check_scan(const executor& on, input_array values, index_view offsets, output_array results,
                bool is_exclusive) {
  const checks check(scan_name(is_exclusive), on);
  check.width({"values", values}, 1);
  check.width({"results", results}, 1);
  check.length({"results", results}, values.rows, "one for each of `values`");
  if (results.data == values.data)
    check.memory({{"offsets", offsets}}, {{"results", results}});
  else
    check.memory({{"values", values}, {"offsets", offsets}}, {{"results", results}});
  check.offsets(offsets, values.rows, "the length of `values`");
  return values.rows > 0;
}

void scan(const executor& on, input_array values, index_view offsets, output_array results,
          reduction operation, bool is_exclusive, const void* initial) {
  if (operation == reduction::mean)
    checks(scan_name(is_exclusive), on)
        .refuse("a mean cannot be scanned", "Scan the sum, and divide by the rank.");
  if (operation > reduction::mean)
    checks(scan_name(is_exclusive), on)
        .refuse(fmt::format("{} cannot be scanned", name_of(operation)), "Scan a sum, min or max.");
  if (!check_scan(on, values, offsets, results, is_exclusive)) return;
  const fold_request request{{values}, offsets, results, operation, initial, is_exclusive};
  if (on.is_gpu()) return scan_numbers_on_gpu(on.stream(), request);
  scan_numbers_on_cpu(on, request);
}

}  // namespace detail::segmented
}  // namespace twinfold
