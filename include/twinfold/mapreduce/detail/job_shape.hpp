// What kind a job is, and the checks that give a wrong one a single short compile error.
#pragma once
#include <concepts>
#include <type_traits>

#include "twinfold/io/detail/table_view.hpp"
#include "twinfold/mapreduce/lanes.hpp"

namespace twinfold::detail {

template <class Job>
inline constexpr bool has_lanes = std::is_same_v<typename Job::value, lanes>;

template <class Job>
inline constexpr bool has_byte_keys = std::is_same_v<typename Job::key, bytes>;

template <class Job>
concept names_pairs = requires {
  typename Job::key;
  typename Job::value;
};

template <class Job>
concept names_output = requires {
  typename Job::output;
};

// A name that both bases have is ambiguous. So a member is found whatever its signature, and a
// misdeclared one is an error, not a job of another kind.
struct optional_members {
  int combine, reduce, before;
};
template <class Job>
struct with_optional_members : Job, optional_members {};

template <class Job>
concept has_combine = !requires {
  &with_optional_members<Job>::combine;
};
template <class Job>
concept has_reduce = !requires {
  &with_optional_members<Job>::reduce;
};
template <class Job>
concept has_before = !requires {
  &with_optional_members<Job>::before;
};

template <class Job>
concept job_class =
    std::is_class_v<Job> && !std::is_final_v<Job> && std::is_trivially_copyable_v<Job>;

enum class job_kind { unknown, map_only, group, reduce, combine };

template <class Job>
inline constexpr job_kind kind_of = [] {
  if constexpr (!job_class<Job>)
    return job_kind::unknown;
  else if constexpr (!names_pairs<Job>)
    return names_output<Job> && !has_reduce<Job> && !has_combine<Job> ? job_kind::map_only
                                                                      : job_kind::unknown;
  else if constexpr (has_combine<Job>)
    return job_kind::combine;
  else
    return has_reduce<Job> || names_output<Job> ? job_kind::reduce : job_kind::group;
}();

/// Stands for any `emit` where only a signature is checked.
struct some_emitter {};

template <class T>
concept holds_own_data = std::is_trivially_copyable_v<T> && alignof(T) <= 16 && !is_column<T> &&
                         !std::is_same_v<T, lanes> && !std::is_same_v<T, const_lanes> &&
                         !std::is_pointer_v<T> && !std::is_same_v<T, std::string_view>;

template <class Job>
concept has_plain_output = holds_own_data<typename parts_of_record<typename Job::output>::key> &&
    holds_own_data<typename parts_of_record<typename Job::output>::value>;

template <class Job>
concept can_reduce = requires(const Job job, typename Job::key key,
                              column<typename Job::value> values, some_emitter emit) {
  job.reduce(key, values, emit);
};

template <class Job>
concept can_combine = requires(const Job job, typename Job::value a) {
  { job.combine(a, a) } -> std::convertible_to<typename Job::value>;
};

template <class Job>
concept can_combine_lanes = requires(const Job job, lanes into, const_lanes from) {
  job.lane_count();
  job.combine(into, from);
};

template <class Job>
concept can_order = requires(const Job job, typename Job::key a) {
  { job.before(a, a) } -> std::convertible_to<bool>;
};

template <class Job, class Record>
concept can_map = requires(const Job job, const Record& record, some_emitter emit) {
  job.map(record, emit);
};

enum class job_fault {
  none,
  not_copyable,
  no_types,
  no_map,
  key,
  value,
  output,
  before,
  no_output,
  reduce,
  two_kinds,
  combine,
  combine_lanes,
  floating_sum,
  combined_bytes,
};

template <class Job>
constexpr job_fault fault_in_combining() {
  using value = typename Job::value;
  if (has_reduce<Job> || names_output<Job>) return job_fault::two_kinds;
  if (has_lanes<Job>) return can_combine_lanes<Job> ? job_fault::none : job_fault::combine_lanes;
  if (std::is_floating_point_v<value>) return job_fault::floating_sum;
  if (std::is_same_v<value, bytes>) return job_fault::combined_bytes;
  if (!holds_own_data<value>) return job_fault::value;
  return can_combine<Job> ? job_fault::none : job_fault::combine;
}

template <class Job>
constexpr job_fault fault_in_grouping() {
  if (!holds_own_data<typename Job::value>) return job_fault::value;
  if (kind_of<Job> == job_kind::group) return job_fault::none;
  if (!names_output<Job>) return job_fault::no_output;
  if (!has_plain_output<Job>) return job_fault::output;
  return can_reduce<Job> ? job_fault::none : job_fault::reduce;
}

/// The first fault of a job.
template <class Job, class Record>
constexpr job_fault fault_in() {
  if constexpr (kind_of<Job> == job_kind::unknown)
    return job_class<Job> ? job_fault::no_types : job_fault::not_copyable;
  else if constexpr (!can_map<Job, Record>)
    return job_fault::no_map;
  else if constexpr (kind_of<Job> == job_kind::map_only)
    return has_plain_output<Job> ? job_fault::none : job_fault::output;
  else if constexpr (!holds_own_data<typename Job::key> ||
                     !std::has_unique_object_representations_v<typename Job::key>)
    return job_fault::key;
  else if constexpr (has_before<Job> && !can_order<Job>)
    return job_fault::before;
  else if constexpr (kind_of<Job> == job_kind::combine)
    return fault_in_combining<Job>();
  else
    return fault_in_grouping<Job>();
}

template <job_fault Fault>
struct job_check {
  using fault = job_fault;
  static_assert(Fault != fault::not_copyable,
                "A job must be a trivially copyable struct, and not final. Use twinfold::side_data "
                "for an array.");
  static_assert(Fault != fault::no_types,
                "A job must name its types: `using key = ...; using value = ...;`, or "
                "`using output = ...;` if it only maps.");
  static_assert(Fault != fault::no_map,
                "A job needs `void map(Record, auto& emit) const` for its input's record type.");
  static_assert(Fault != fault::key,
                "A key must be twinfold::bytes, or a type with no padding and no floating point.");
  static_assert(Fault != fault::value,
                "A value must be twinfold::bytes, or trivially copyable and hold its own data.");
  static_assert(Fault != fault::output,
                "An output must be twinfold::bytes, or trivially copyable and hold its own data, "
                "or a twinfold::keyed pair of those.");
  static_assert(Fault != fault::before, "A key order must be `bool before(key, key) const`.");
  static_assert(Fault != fault::no_output, "A job with `reduce` needs `using output = ...;`");
  static_assert(Fault != fault::reduce,
                "A job with a key and an output needs "
                "`void reduce(key, twinfold::column<value>, auto& emit) const`.");
  static_assert(
      Fault != fault::two_kinds,
      "A job with `combine` has no `reduce` and no `output`. Run a second job on its result.");
  static_assert(Fault != fault::combine, "A job needs `value combine(value, value) const`.");
  static_assert(
      Fault != fault::combine_lanes,
      "A job with lanes needs `lane_count() const` and `combine(lanes, const_lanes) const`.");
  static_assert(Fault != fault::floating_sum,
                "A floating-point sum depends on its order. Use twinfold::exact_sum as the value.");
  static_assert(Fault != fault::combined_bytes,
                "Values of bytes cannot be combined. Use `reduce`.");
};

/// What a job's `map` emits.
template <class Job>
auto name_emitted() {
  if constexpr (kind_of<Job> == job_kind::map_only)
    return std::type_identity<typename Job::output>();
  else
    return std::type_identity<keyed<typename Job::key, typename Job::value>>();
}
template <class Job>
using emitted_by = typename decltype(name_emitted<Job>())::type;

template <class Job>
auto name_result_record() {
  if constexpr (kind_of<Job> == job_kind::combine)
    return std::type_identity<keyed<
        typename Job::key, std::conditional_t<has_lanes<Job>, const_lanes, typename Job::value>>>();
  else if constexpr (kind_of<Job> == job_kind::group)
    return std::type_identity<keyed<typename Job::key, column<typename Job::value>>>();
  else if constexpr (names_output<Job>)
    return std::type_identity<typename Job::output>();
  else
    return std::type_identity<int>();  // `job_check` says what is wrong.
}
template <class Job>
using result_record = typename decltype(name_result_record<Job>())::type;

/// Reducing is a job that only maps, and whose records are the groups.
template <class Job>
struct reduce_step {
  using output = typename Job::output;
  using record = keyed<typename Job::key, column<typename Job::value>>;

  Job job;

  TWINFOLD_HOST_DEVICE void map(record group, auto& emit) const {
    job.reduce(group.key, group.value, emit);
  }
};

}  // namespace twinfold::detail
