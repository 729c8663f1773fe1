// All that a job's header needs. docs/jobs.md is the manual.
//
// A job is a trivially copyable struct with `void map(Record, auto& emit) const`. Its other
// members say what kind it is:
//
//     output                        map only
//     key, value                    map and group
//     key, value, output, reduce    map, group and reduce
//     key, value, combine           map and combine
//
//     void reduce(key, column<value> values, auto& emit) const   sees the values in input order
//     value combine(value, value) const                          associative and commutative
//     bool before(key, key) const                                if given, the order of the keys
//
// Keys, values and outputs are `bytes` or of a fixed size, and an output may be a `keyed` pair of
// those. `map` and `reduce` must be pure, since they may run twice; their emits count once.
//
//     emit(key, value)       any number of times; also for a `keyed` output
//     emit(output)
//     emit([&](auto& append) { append(a); append(':'); append(b); }, value)
//                            `bytes` in pieces, with no buffer to join them in
//     emit.position()        the record_position of the record
//     emit.fail(at, cause, remedy)
//                            stops the run with an input_error. `at` is the offending part of the
//                            record, or `{}`. Return after it.
//
// A member of type `side_data<T>` gives the job an array to read on either device.
//
// A job that combines has two more forms. In `emit(key, value, tag)`, a 32-bit tag is part of the
// key at no cost. For a value whose size is known only at run time, say `using value = lanes`, give
// the job `lane_count()` and `void combine(lanes into, const_lanes from)`, and emit a function that
// sets every lane: `emit(key, [&](twinfold::lanes out) { ... })`.
#pragma once
#include <cstdint>

#include "twinfold/core/bytes.hpp"
#include "twinfold/core/exact_sum.hpp"
#include "twinfold/core/host_device.hpp"
#include "twinfold/io/column.hpp"
#include "twinfold/io/number.hpp"
#include "twinfold/io/record_position.hpp"
#include "twinfold/io/row.hpp"
#include "twinfold/mapreduce/lanes.hpp"
#include "twinfold/mapreduce/side_data.hpp"
