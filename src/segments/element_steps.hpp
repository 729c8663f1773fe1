// What both devices do to each element in the last pass of the calls that are more than one fold.
#pragma once
#include <cstring>

#include "segments/float_math.hpp"
#include "segments/requests.hpp"

namespace twinfold::detail::segmented {

template <class Stored>
struct softmax_step {
  using item = Stored;
  using summary = exp_sum<typename float_format<Stored>::wide>;
  static constexpr bool reads_gradient = false;

  TWINFOLD_HOST_DEVICE item operator()(item value, item /*gradient*/, summary segment) const {
    const auto scale = 1 / (segment.sum + 0 * segment.max);  // A NaN if the max is infinite.
    return format.narrow(exp_of_nonpositive(format.widen(value) - segment.max) * scale);
  }

  float_format<Stored> format;
};

template <class Stored>
struct softmax_backward_step {
  using item = Stored;
  using summary = typename float_format<Stored>::wide;
  static constexpr bool reads_gradient = true;

  TWINFOLD_HOST_DEVICE item operator()(item share, item gradient, summary dot) const {
    return format.narrow(format.widen(share) * (format.widen(gradient) - dot));
  }

  float_format<Stored> format;
};

template <class Step>
struct softmax_call {
  Step step;
  const typename Step::item* values;
  const typename Step::item* gradient;  ///< The values again, for a step that reads none.
  const typename Step::summary* summaries;
  typename Step::item* results;
  std::size_t width;
};

void with_softmax_call(const softmax_request& request, auto&& use) {
  const auto with = [&]<class Step>(Step step, const void* gradient) {
    using item = typename Step::item;
    use(softmax_call<Step>{step, request.values.as<item>().data, static_cast<const item*>(gradient),
                           static_cast<const typename Step::summary*>(request.summaries),
                           static_cast<item*>(request.results), request.values.width});
  };
  with_float_format(request.values.type, [&]<class Stored>(float_format<Stored> format) {
    if (request.gradient == nullptr) return with(softmax_step<Stored>{format}, request.values.data);
    with(softmax_backward_step<Stored>{format}, request.gradient);
  });
}

template <class Stored>
struct logsumexp_step {
  using wide = typename float_format<Stored>::wide;

  logsumexp_step(float_format<Stored> stored_as, const fold_request& request, const void* sums)
      : format(stored_as),
        exp_sums(static_cast<const exp_sum<wide>*>(sums)),
        results(request.results.as<Stored>().data),
        if_empty(format.narrow(-std::numeric_limits<wide>::infinity())) {
    if (request.given != nullptr) std::memcpy(&if_empty, request.given, sizeof if_empty);
  }

  TWINFOLD_HOST_DEVICE void operator()(std::size_t at) const {
    const exp_sum<wide> own = exp_sums[at];
    results[at] =
        own.sum == 0 ? if_empty : format.narrow(static_cast<wide>(own.max + log_from_one(own.sum)));
  }

  float_format<Stored> format;
  const exp_sum<wide>* exp_sums;
  Stored* results;
  Stored if_empty;
};

/// Gives each result of a search what it is if no item matches.
struct search_start {
  explicit search_start(const fold_request& request)
      : offsets(request.offsets),
        results(request.results.data),
        width(request.results.width),
        is_flag(request.results.element_size == 1),
        unmatched(!is_flag ? ~word{0} : request.operation == reduction::all),
        if_empty(unmatched) {
    if (request.given != nullptr)
      std::memcpy(&if_empty, request.given, request.results.element_size);
  }

  TWINFOLD_HOST_DEVICE void operator()(std::size_t at) const {
    word start = unmatched;
    if (if_empty != unmatched) {
      const auto segment = static_cast<index_t>(at / width);
      if (load(offsets, segment) == load(offsets, segment + 1)) start = if_empty;
    }
    if (is_flag)
      static_cast<std::uint8_t*>(results)[at] = static_cast<std::uint8_t>(start);
    else
      static_cast<word*>(results)[at] = start;
  }

  index_view offsets;
  void* results;
  std::size_t width;
  bool is_flag;
  word unmatched;
  word if_empty;
};

/// Looks at items as bits: for the first that is its segment's min or max, or for any that settles
/// an `any` or an `all`. Neither outcome depends on the order in which matches are found.
template <class Bits>
struct search_call {
  search_call(const fold_request& request, const void* known_extremes)
      : values(request.items.values.as<Bits>().data),
        source(source_of<Bits>(request.items)),
        width(request.items.values.width),
        extremes(static_cast<const Bits*>(known_extremes)),
        results(request.results.data),
        is_any(request.operation == reduction::any) {
    const number_type type = request.items.values.type;
    if (!is_float(type)) return;
    const unsigned fraction_bits = type == number_type::float64   ? 52
                                   : type == number_type::float32 ? 23
                                   : type == number_type::float16 ? 10
                                                                  : 7;
    magnitude >>= 1;
    infinity = static_cast<Bits>(word{magnitude} >> fraction_bits << fraction_bits);
  }

  /// `at` is the place of its result.
  TWINFOLD_HOST_DEVICE bool matches(Bits item, std::size_t at) const {
    if (extremes == nullptr) return ((item & magnitude) != 0) == is_any;
    return item == extremes[at] || (item & magnitude) > infinity;
  }

  const Bits* values;
  row_source<Bits> source;
  std::size_t width;
  const Bits* extremes;  ///< Null for `any` and `all`.
  void* results;
  bool is_any;
  Bits magnitude = std::numeric_limits<Bits>::max();  ///< Leaves out a float's sign.
  Bits infinity = std::numeric_limits<Bits>::max();   ///< A magnitude over this is a NaN.
};

void with_search_call(const fold_request& request, const void* extremes, auto&& use) {
  switch (request.items.values.element_size) {
    case 1: return use(search_call<std::uint8_t>(request, extremes));
    case 2: return use(search_call<std::uint16_t>(request, extremes));
    case 4: return use(search_call<std::uint32_t>(request, extremes));
    default: return use(search_call<std::uint64_t>(request, extremes));
  }
}

}  // namespace twinfold::detail::segmented
