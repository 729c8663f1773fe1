// All that a job's header needs.
//
// A job is a trivially copyable struct:
//
//     struct word_lengths {
//       using key = std::uint32_t;
//       using value = std::uint64_t;
//       TWINFOLD_HOST_DEVICE void map(twinfold::bytes word, auto& emit) const { emit(word.size(),
//       1); } TWINFOLD_HOST_DEVICE value combine(value a, value b) const { return a + b; }
//     };
//
// `key` is `bytes`, or a type of a fixed size with no padding. `combine` must be associative and
// commutative. `map` must be pure, since it may run twice for a record; its emits count once.
//
//     emit(key, value)       any number of times
//     emit(key, value, tag)  a 32-bit tag is part of the key, at no cost; it is otherwise 0
//     emit([&](auto& append) { append(a); append(':'); append(b); }, value)
//                            a key of `bytes` in pieces, with no buffer to join them in
//     emit.position()        the record_position of the record
//     emit.fail(at, cause, remedy)
//                            stops the run with an input_error. `at` is the offending part of the
//                            record, or `{}`. Return from `map` after it.
//
// A member of type `side_data<T>` gives the job an array to read on either device.
//
// For a value whose size is known only at run time, say `using value = twinfold::lanes`, give the
// job `lane_count()` and `void combine(lanes into, const_lanes from)`, and emit a function that
// sets every lane: `emit(key, [&](twinfold::lanes out) { ... })`.
#pragma once
#include <cstdint>

#include "twinfold/core/bytes.hpp"
#include "twinfold/core/exact_sum.hpp"
#include "twinfold/core/host_device.hpp"
#include "twinfold/io/number.hpp"
#include "twinfold/io/record_position.hpp"
#include "twinfold/io/row.hpp"
#include "twinfold/mapreduce/lanes.hpp"
#include "twinfold/mapreduce/side_data.hpp"
