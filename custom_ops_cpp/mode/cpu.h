// The ways in which a CPU finds modes.
#pragma once

#include "mode/plan.h"

namespace onnx_ops::mode {

// About 20 microseconds of work.
constexpr int64_t kElementsPerTask = 1 << 15;

// Compares the elements of rows of two or three.
template <Isa>
void compare_tiny_rows(const Plan& plan, Context& context);

// Sorts as many rows at once as a vector has lanes. A row's length must fit in an unsigned
// integer as wide as its elements.
template <Isa>
void sort_short_rows(const Plan& plan, Context& context);

// Counts the values of one row at a time.
template <Isa>
void count_long_rows(const Plan& plan, Context& context);

// Whether a sample of the rows can be counted with no table, which beats sorting them.
template <Isa>
bool rows_look_simple(const Plan& plan);

}  // namespace onnx_ops::mode
