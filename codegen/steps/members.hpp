// How a loop, which has two axes, visits the three of a batch.
#pragma once

#include <lazuli/codegen/steps/loop_builder.hpp>

namespace lazuli::detail {

// What a loop does with a batch that no two strides walk. A copy of small members stays on chip,
// and so costs nothing, unless the loop has gathers anyway. Larger ones stay there too if they are
// to be factorised.
enum class Uneven : std::uint8_t { copied_if_small, copied_if_factorised, gathered };

// Each member becomes a column. They are copied unless one increment walks each.
ArrayRef members_as_columns(ArrayRef members, Steps& plan);

// A matrix that has the elements of a batch in the same order: each member is a column of it, or
// the members stand side by side.
struct Joining {
  Shape members;
  Shape matrix;
  Uneven uneven;
};

// The batch as such a matrix, if two strides walk that.
std::optional<ArrayRef> as_matrix(ArrayRef members, Shape matrix);

// The loads of `emit` are of such batches, or of single members, and the loop's are of the matrix.
Value with_members_joined(const Joining& joining, LoopBuilder& loop, Steps& plan,
                          const std::function<Value()>& emit);

// The formula's loads are of batches, or of single matrices. The loop's columns are those of the
// members only if that is asked for, and the members stand side by side in the target.
enum class LoopColumns : std::uint8_t { whole_members, of_members };
void write_members(const Emit& formula, const ArrayRef& target, Uneven uneven, Steps& plan,
                   LoopColumns wanted = LoopColumns::whole_members);
void copy_members(const ArrayRef& from, const ArrayRef& to, Steps& plan);

}  // namespace lazuli::detail
