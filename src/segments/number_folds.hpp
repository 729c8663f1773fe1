// The built-in reductions as folds. Each is a set of kernels to compile, so what can be told at run
// time for an instruction or two is: the sign of an integer, min or max, and sum or mean.
#pragma once
#include <cstring>
#include <limits>

#include "segments/float_math.hpp"
#include "segments/requests.hpp"
#include "twinfold/segments/detail/fold.hpp"
#include "twinfold/segments/detail/indices.hpp"

namespace twinfold::detail::segmented {

template <class Unsigned>
struct integer_fold {
  using item = Unsigned;
  using total = Unsigned;
  using result = Unsigned;
  static constexpr bool any_order = true;

  TWINFOLD_HOST_DEVICE total widen(item value) const { return value; }
  TWINFOLD_HOST_DEVICE result finish(total value, index_t /*count*/) const { return value; }
};

template <class Unsigned>
struct integer_sum : integer_fold<Unsigned> {
  TWINFOLD_HOST_DEVICE Unsigned combine(Unsigned a, Unsigned b) const { return a + b; }
  TWINFOLD_HOST_DEVICE Unsigned product(Unsigned a, Unsigned b) const { return a * b; }
  Unsigned identity() const { return 0; }
};

struct widening_integer_sum : integer_sum<std::uint64_t> {
  using item = std::uint32_t;

  TWINFOLD_HOST_DEVICE total widen(item value) const {
    return is_signed ? static_cast<total>(static_cast<std::int32_t>(value)) : value;
  }
  TWINFOLD_HOST_DEVICE total product(item a, item b) const { return widen(a) * widen(b); }

  bool is_signed;
};

template <class Unsigned>
struct integer_extreme : integer_fold<Unsigned> {
  integer_extreme(bool is_signed, bool is_max)
      : flips((is_signed ? ~(~Unsigned{0} >> 1) : 0) ^ (is_max ? ~Unsigned{0} : 0)) {}

  TWINFOLD_HOST_DEVICE Unsigned combine(Unsigned a, Unsigned b) const {
    return lesser<Unsigned>(a ^ flips, b ^ flips) ^ flips;
  }
  Unsigned identity() const { return ~flips; }

  Unsigned flips;  ///< The bits to turn for the wanted value to be the least unsigned one.
};

/// `Total` is signed, and holds any sum of the items.
template <class Unsigned, class Total>
struct integer_mean {
  using item = Unsigned;
  using total = Total;
  using result = double;
  static constexpr bool any_order = true;

  TWINFOLD_HOST_DEVICE total widen(item value) const {
    return is_signed ? total{static_cast<std::make_signed_t<item>>(value)} : total{value};
  }
  TWINFOLD_HOST_DEVICE total combine(total a, total b) const { return a + b; }
  TWINFOLD_HOST_DEVICE result finish(total sum, index_t count) const {
    const auto size = static_cast<uint128>(sum < 0 ? -sum : sum);
    const double rounded = static_cast<double>(static_cast<word>(size >> 64)) * 0x1p64 +
                           static_cast<double>(static_cast<word>(size));
    return (sum < 0 ? -rounded : rounded) / static_cast<double>(count);
  }
  result identity() const { return std::numeric_limits<double>::quiet_NaN(); }

  bool is_signed;
};

template <class Float>
struct float_fold {
  using item = Float;
  using total = std::conditional_t<sizeof(Float) == 8, double, float>;
  using result = Float;
  static constexpr total nan = std::numeric_limits<total>::quiet_NaN();

  TWINFOLD_HOST_DEVICE total widen(item value) const { return static_cast<total>(value); }

  TWINFOLD_HOST_DEVICE result finish(total value, index_t /*count*/) const {
    return static_cast<result>(with_one_nan(value));
  }
};

template <class Float>
struct float_sum : float_fold<Float> {
  using total = typename float_fold<Float>::total;
  static constexpr bool any_order = false;

  TWINFOLD_HOST_DEVICE total combine(total a, total b) const { return a + b; }
  TWINFOLD_HOST_DEVICE total product(Float a, Float b) const {
    return this->widen(a) * this->widen(b);
  }
  TWINFOLD_HOST_DEVICE Float finish(total sum, index_t count) const {
    // Both quotients are the same for a count that a float holds, and the first is quicker.
    if (is_mean && count > 1)
      sum = count < 1 << 24 ? sum / static_cast<total>(static_cast<int>(count))
                            : static_cast<total>(sum / static_cast<double>(count));
    return float_fold<Float>::finish(sum, count);
  }
  Float identity() const { return static_cast<Float>(is_mean ? this->nan : 0); }

  bool is_mean;
};

/// Floats of 16 bits summed to a float, or of 32 to a double.
template <class Stored, class Wide>
struct widening_float_sum : float_sum<Wide> {
  using item = Stored;

  TWINFOLD_HOST_DEVICE Wide widen(item value) const { return format.widen(value); }
  TWINFOLD_HOST_DEVICE Wide product(item a, item b) const { return widen(a) * widen(b); }

  float_format<Stored> format;
};

/// The online softmax's normaliser: a running max, and a sum that is rescaled when that grows.
template <class Stored>
struct exp_sum_fold {
  using item = Stored;
  using wide = typename float_format<Stored>::wide;
  using total = exp_sum<wide>;
  using result = total;
  static constexpr bool any_order = false;

  TWINFOLD_HOST_DEVICE total widen(item value) const {
    const wide number = format.widen(value);
    return {number, is_nan(number) ? number : 1};
  }
  TWINFOLD_HOST_DEVICE total combine(total a, total b) const {
    const bool grows = b.max > a.max;
    const wide gap = grows ? a.max - b.max : b.max - a.max;
    const wide scale = exp_of_nonpositive(a.max == b.max ? 0 : gap);  // Infinities have no gap.
    return {grows ? b.max : a.max, (grows ? b.sum : a.sum) + (grows ? a.sum : b.sum) * scale};
  }
  TWINFOLD_HOST_DEVICE result finish(total value, index_t /*count*/) const { return value; }
  result identity() const { return {-std::numeric_limits<wide>::infinity(), 0}; }

  float_format<Stored> format;
};

/// Of two zeros the first is kept, which makes this associative to the bit.
template <class Float>
struct float_extreme : float_fold<Float> {
  using total = typename float_fold<Float>::total;
  static constexpr bool any_order = true;

  TWINFOLD_HOST_DEVICE total combine(total a, total b) const {
    return (is_max ? b > a : b < a) || is_nan(b) ? b : a;
  }
  Float identity() const {
    constexpr total infinity = std::numeric_limits<total>::infinity();
    return static_cast<Float>(is_max ? -infinity : infinity);
  }

  bool is_max;
};

inline bool has_sign(number_type type) {
  return type == number_type::int32 || type == number_type::int64;
}

template <class Unsigned>
void with_integer_fold(number_type type, reduction operation, auto&& use) {
  if (operation == reduction::sum) return use(integer_sum<Unsigned>{});
  use(integer_extreme<Unsigned>(has_sign(type), operation == reduction::max));
}

template <class Float>
void with_float_fold(reduction operation, auto&& use) {
  if (operation == reduction::sum || operation == reduction::mean)
    return use(float_sum<Float>{{}, operation == reduction::mean});
  use(float_extreme<Float>{{}, operation == reduction::max});
}

/// For the folds that a scan has too.
void with_word_fold(number_type type, reduction operation, auto&& use) {
  with_comparable(type, [&]<class Number>(Number) {
    if constexpr (std::is_integral_v<Number>)
      with_integer_fold<Number>(type, operation, use);
    else
      with_float_fold<Number>(operation, use);
  });
}

/// For the folds that scatter_reduce has too.
void with_basic_fold(number_type type, reduction operation, std::size_t items, auto&& use) {
  if (type == number_type::float16) return with_float_fold<float16>(operation, use);
  if (type == number_type::bfloat16) return with_float_fold<bfloat16>(operation, use);
  if (is_float(type) || operation != reduction::mean) return with_word_fold(type, operation, use);
  if (type == number_type::int64 || type == number_type::uint64)
    return use(integer_mean<std::uint64_t, int128>{has_sign(type)});
  if (items <= std::size_t{1} << 31)
    return use(integer_mean<std::uint32_t, std::int64_t>{has_sign(type)});
  use(integer_mean<std::uint32_t, int128>{has_sign(type)});
}

/// A logsumexp stops at its exp_sums.
void with_any_fold(const fold_request& request, auto&& use) {
  const number_type type = request.items.values.type;
  const bool is_mean = request.operation == reduction::mean;
  if (request.operation == reduction::logsumexp)
    return with_float_format(type, [&]<class Stored>(float_format<Stored> format) {
      use(exp_sum_fold<Stored>{format});
    });
  if (request.results.type == type || (is_mean && is_integer(type)))
    return with_basic_fold(type, request.operation, request.items.count(), use);
  if (is_integer(type)) return use(widening_integer_sum{{}, has_sign(type)});
  if (type == number_type::float32)
    return use(widening_float_sum<float, double>{{{}, is_mean}, {}});
  use(widening_float_sum<std::uint16_t, float>{{{}, is_mean}, {type == number_type::bfloat16}});
}

template <class Fold>
typename Fold::result given_or_identity(const Fold& fold, const void* given) {
  typename Fold::result value = fold.identity();
  if (given != nullptr) std::memcpy(&value, given, sizeof value);
  return value;
}

/// Calls `use` with the request as a reduce_call.
void with_reduce_call(const fold_request& request, auto&& use) {
  with_any_fold(request, [&]<class Fold>(const Fold& fold) {
    using item = typename Fold::item;
    const input_array& values = request.items.values;
    use(reduce_call<Fold>{fold,
                          {values.as<item>().data, request.items.count(), values.width},
                          request.offsets,
                          request.results.as<typename Fold::result>().data,
                          given_or_identity(fold, request.given),
                          source_of<item>(request.items)});
  });
}

/// Calls `use` with the request as a scan_call.
void with_scan_call(const fold_request& request, auto&& use) {
  const input_array& values = request.items.values;
  with_word_fold(values.type, request.operation, [&]<class Fold>(const Fold& fold) {
    using item = typename Fold::item;
    use(scan_call<Fold>{fold,
                        values.as<item>(),
                        request.offsets,
                        request.results.as<item>().data,
                        {given_or_identity(fold, request.given), request.is_exclusive}});
  });
}

}  // namespace twinfold::detail::segmented
