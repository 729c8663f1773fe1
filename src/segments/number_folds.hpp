// The built-in reductions as folds. Each is a set of kernels to compile, so what can be told at run
// time for an instruction or two is: the sign of an integer, min or max, and sum or mean.
#pragma once
#include <cstring>
#include <limits>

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
  Unsigned identity() const { return 0; }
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

  /// The devices make NaNs of different bits.
  TWINFOLD_HOST_DEVICE result finish(total value, index_t /*count*/) const {
    // NOLINTNEXTLINE(misc-redundant-expression): the test for NaN that both devices have.
    return static_cast<result>(value == value ? value : nan);
  }
};

template <class Float>
struct float_sum : float_fold<Float> {
  using total = typename float_fold<Float>::total;
  static constexpr bool any_order = false;

  TWINFOLD_HOST_DEVICE total combine(total a, total b) const { return a + b; }
  TWINFOLD_HOST_DEVICE Float finish(total sum, index_t count) const {
    if (is_mean && count > 1) sum = static_cast<total>(sum / static_cast<double>(count));
    return float_fold<Float>::finish(sum, count);
  }
  Float identity() const { return static_cast<Float>(is_mean ? this->nan : 0); }

  bool is_mean;
};

/// Of two zeros the first is kept, which makes this associative to the bit.
template <class Float>
struct float_extreme : float_fold<Float> {
  using total = typename float_fold<Float>::total;
  static constexpr bool any_order = true;

  TWINFOLD_HOST_DEVICE total combine(total a, total b) const {
    // NOLINTNEXTLINE(misc-redundant-expression): the test for NaN that both devices have.
    return (is_max ? b > a : b < a) || b != b ? b : a;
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
void with_integer_fold(const fold_request& request, auto&& use) {
  if (request.operation == reduction::sum) return use(integer_sum<Unsigned>{});
  use(integer_extreme<Unsigned>(has_sign(request.values.type),
                                request.operation == reduction::max));
}

template <class Float>
void with_float_fold(const fold_request& request, auto&& use) {
  if (request.operation == reduction::sum || request.operation == reduction::mean)
    return use(float_sum<Float>{{}, request.operation == reduction::mean});
  use(float_extreme<Float>{{}, request.operation == reduction::max});
}

/// For the folds that a scan has too.
void with_word_fold(const fold_request& request, auto&& use) {
  with_comparable(request.values.type, [&]<class Number>(Number) {
    if constexpr (std::is_integral_v<Number>)
      with_integer_fold<Number>(request, use);
    else
      with_float_fold<Number>(request, use);
  });
}

template <class Fold>
typename Fold::result given_or_identity(const Fold& fold, const fold_request& request) {
  typename Fold::result value = fold.identity();
  if (request.given != nullptr) std::memcpy(&value, request.given, sizeof value);
  return value;
}

/// Calls `use` with the request as a reduce_call.
void with_reduce_call(const fold_request& request, auto&& use) {
  const auto with = [&]<class Fold>(const Fold& fold) {
    use(reduce_call<Fold>{fold, request.values.as<typename Fold::item>(), request.offsets,
                          request.results.as<typename Fold::result>().data,
                          given_or_identity(fold, request)});
  };
  const number_type type = request.values.type;
  if (type == number_type::float16) return with_float_fold<float16>(request, with);
  if (type == number_type::bfloat16) return with_float_fold<bfloat16>(request, with);
  if (request.results.type == type) return with_word_fold(request, with);
  if (request.values.element_size == 8)
    return with(integer_mean<std::uint64_t, int128>{has_sign(type)});
  if (request.values.rows <= std::size_t{1} << 31)
    return with(integer_mean<std::uint32_t, std::int64_t>{has_sign(type)});
  with(integer_mean<std::uint32_t, int128>{has_sign(type)});
}

/// Calls `use` with the request as a scan_call.
void with_scan_call(const fold_request& request, auto&& use) {
  with_word_fold(request, [&]<class Fold>(const Fold& fold) {
    using item = typename Fold::item;
    use(scan_call<Fold>{fold,
                        request.values.as<item>(),
                        request.offsets,
                        request.results.as<item>().data,
                        {given_or_identity(fold, request), request.is_exclusive}});
  });
}

}  // namespace twinfold::detail::segmented
