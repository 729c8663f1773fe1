// The walk of shap.hpp for some rows. It has no guard and no namespace, since it is included once
// for the GPU and once for each instruction set, after shap.hpp.

/// `Value` is a float, or a vector with a lane for each row.
template <class Value>
struct alignas(sizeof(Value) < 8 ? 8 : sizeof(Value)) shap_level {
  using mask = decltype(Value{} < Value{});

  Value product[shap_points];
  Value leaves[shap_points];
  mask follows;
  const shap_edge* edge;
};

/// `rows.goes_right(test)` gives a mask, and `rows.credit(feature, amount)` adds to a SHAP value.
template <class Value, class Rows>
TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void explain_rows(const shap_edge* edge,
                                                              const shap_edge* end,
                                                              shap_level<Value>* path,
                                                              const Rows& rows) {
  const Value zero = {};
  for (Value& each : path[0].product) each = 1.0F - zero;
  for (Value& each : path[0].leaves) each = zero;
  path[0].follows = zero < 1.0F - zero;
  for (; edge != end; ++edge) {
    shap_level<Value>* at = path + edge->level;
    const auto goes_right = rows.goes_right(edge->test);
    auto followed = path[edge->earlier_level].follows;
    auto follows = followed;
    follows &= edge->test.left != 0 ? goes_right : !goes_right;
    Value below[shap_points];
    for (unsigned i = 0; i < shap_points; ++i)
      below[i] = at[-1].product[i] * (follows    ? edge->factors[0][i] - zero
                                      : followed ? edge->factors[1][i] - zero
                                                 : edge->factors[2][i] - zero);
    if (edge->endings == 0) {
      for (unsigned i = 0; i < shap_points; ++i) at->product[i] = below[i];
      for (Value& each : at->leaves) each = zero;
      at->follows = follows;
      at->edge = edge;
      continue;
    }

    for (Value& each : below) each = each * edge->leaf_value;
    const shap_edge* ended = edge;
    for (unsigned left = edge->endings;;) {
      Value amount = zero;
      for (unsigned i = 0; i < shap_points; ++i)
        amount += below[i] * (follows ? ended->credits[0][i] - zero : ended->credits[1][i] - zero);
      rows.credit(ended->test.feature, followed ? amount : zero);
      --at;
      for (unsigned i = 0; i < shap_points; ++i) below[i] += at->leaves[i];
      if (--left == 0) break;
      ended = at->edge;
      follows = at->follows;
      followed = path[ended->earlier_level].follows;
    }
    for (unsigned i = 0; i < shap_points; ++i) at->leaves[i] = at == path ? zero : below[i];
  }
}
