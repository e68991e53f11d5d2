// The shape and device of each operation's result. These throw where operands do not fit, so a
// mistake is reported on the line that makes it.
#pragma once

#include <lazuli/codegen/front/formula.hpp>

#include <initializer_list>

namespace lazuli::detail {

constexpr bool sizes_agree(Index a, Index b) { return a == b || a == any_size || b == any_size; }

struct RankedExtent {
  const Extent& extent;
  Rank rank;
};

// Of a result in this shape, on the device that two operands agree on.
Extent joined_extent(std::string_view operation, Shape shape, const Extent& a, const Extent& b);
Extent scalar_extent(const Region& scalar);
Extent generated_extent(Shape shape, ElementType type);
Extent transposed_extent(const Extent& a);
Extent pointwise_extent(std::string_view operation, std::initializer_list<RankedExtent> operands);
Extent product_extent(const Extent& a, const Extent& b);
Extent batch_product_extent(const RankedExtent& a, const RankedExtent& b);
Extent spread_extent(std::string_view operation, Axis varying, const Extent& vectors);
Index terms_per_result(Shape shape, ReduceTo keep);
// The reduction gives one result for each member of the batch.
Extent members_extent(std::string_view operation, Reducer reducer, const Extent& batch);
Extent reduced_extent(std::string_view operation, Reducer reducer, const Extent& a, ReduceTo keep);
Extent hstack_extent(const Extent& a, const Extent& b);
Extent vstack_extent(const Extent& a, const Extent& b);
Extent pack_extent(const Extent& square);
Extent transformed_extent(std::string_view operation, Transform transform, const Extent& a,
                          const Signals& signals);
Extent convolved_extent(const Extent& a, const Extent& b, Rank rank);
// Of a right side that is written into a wrapper's storage.
Extent written_extent(const Extent& right, Shape wrapper, Shape storage);
// The same for elements that indices pick.
Extent scattered_extent(const Extent& picked, const Extent& right, Shape storage);
Extent sums_extent(std::string_view operation, const Extent& terms, const Extent& labels,
                   Index bins, Indices indices);
Extent reshaped_extent(const Extent& a, Shape shape);
// The same, if the shape has as many elements.
Extent recounted_extent(const Extent& a, Shape shape);

}  // namespace lazuli::detail
