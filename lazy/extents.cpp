#include <lazuli/lazy/extents.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

// Whether `a` is an array, and `b` a number or an array just like it.
bool absorbs(const RankedExtent& a, const RankedExtent& b) {
  if (a.rank == Rank::scalar || a.extent.affinity != DeviceAffinity::firm) {
    return false;
  }
  return b.rank == Rank::scalar
             ? b.extent.affinity == DeviceAffinity::none
             : b.extent.shape == a.extent.shape && b.extent.device == a.extent.device;
}

// Of two shapes that stand side by side, if they can.
std::optional<Shape> beside(Shape a, Shape b) {
  if (a.cols == any_size || b.cols == any_size || !sizes_agree(a.rows, b.rows)) {
    return std::nullopt;
  }
  return Shape{a.completed_by(b).rows, a.cols + b.cols};
}

}  // namespace

Extent joined_extent(std::string_view operation, Shape shape, const Extent& a, const Extent& b) {
  if (a.affinity == DeviceAffinity::firm && b.affinity == DeviceAffinity::firm &&
      a.device != b.device) {
    throw DeviceError(text('[', operation, "] one operand is on ", a.device, " and the other on ",
                           b.device, ": copy one with .to(device)"));
  }
  return reshaped_extent(b.affinity > a.affinity ? b : a, shape);
}

Index terms_per_result(Shape shape, ReduceTo keep) {
  if (keep == ReduceTo::scalar) {
    return shape.rows * shape.cols;
  }
  return keep == ReduceTo::per_row ? shape.cols : shape.rows;
}

Extent reshaped_extent(const Extent& a, Shape shape) { return {shape, a.device, a.affinity}; }

Extent scalar_extent(const Region& scalar) {
  if (scalar.shape().empty()) {
    throw ShapeError("[Scalar] it has no value, because it was moved from");
  }
  return scalar.extent();
}

Extent transposed_extent(const Extent& a) { return reshaped_extent(a, a.shape.transposed()); }

Extent generated_extent(Shape shape, ElementType type) {
  bytes_for(shape, type);  // it is never stored, but its elements are counted
  return {shape};
}

Extent recounted_extent(const Extent& a, Shape shape) {
  Index size = 0;
  if (shape.rows < 0 || shape.cols < 0 || __builtin_mul_overflow(shape.rows, shape.cols, &size) ||
      size != known("reshape", a.shape).size()) {
    throw ShapeError(
        text("[reshape] ", a.shape, " to ", shape, ": the numbers of elements differ"));
  }
  return reshaped_extent(a, shape);
}

Extent pointwise_extent(std::string_view operation, std::initializer_list<RankedExtent> operands) {
  // Most nodes are such a pair, and the loop would be a tenth of a small statement's time.
  if (const RankedExtent* pair = operands.begin();
      operands.size() == 2 && absorbs(pair[1], pair[0])) {
    return pair[1].extent;
  }
  Extent result{{any_size, any_size}};
  bool is_scalar = true;
  bool has_batch = false;
  for (const auto& [extent, rank] : operands) {
    Shape shape = result.shape;
    if (rank != Rank::scalar) {
      if (!sizes_agree(shape.rows, extent.shape.rows) ||
          !sizes_agree(shape.cols, extent.shape.cols) ||
          (has_batch && rank == Rank::batch && shape.count != extent.shape.count)) {
        throw ShapeError(
            text('[', operation, "] ", shape, " and ", extent.shape, ": shapes differ"));
      }
      shape = shape.completed_by(extent.shape);
      shape.count = rank == Rank::batch ? extent.shape.count : shape.count;
      has_batch = has_batch || rank == Rank::batch;
      is_scalar = false;
    }
    result = joined_extent(operation, shape, result, extent);
  }
  return is_scalar ? reshaped_extent(result, {1, 1}) : result;
}

Extent product_extent(const Extent& a, const Extent& b) {
  if (!sizes_agree(a.shape.cols, b.shape.rows)) {
    throw ShapeError(text("[matmul] ", a.shape, " times ", b.shape, ": inner sizes differ"));
  }
  if (inner_size(a.shape, b.shape) == any_size) {
    known("matmul", a.shape);
  }
  return joined_extent("matmul", product_shape(a.shape, b.shape), a, b);
}

Extent batch_product_extent(const RankedExtent& a, const RankedExtent& b) {
  if (a.rank == b.rank && a.extent.shape.count != b.extent.shape.count) {
    throw ShapeError(text("[matmul] ", a.extent.shape, " times ", b.extent.shape,
                          ": the numbers of members differ"));
  }
  Extent product = product_extent(a.extent, b.extent);
  product.shape = known("matmul", product.shape);
  product.shape.count = (a.rank == Rank::batch ? a : b).extent.shape.count;
  return product;
}

Extent spread_extent(std::string_view operation, Axis varying, const Extent& vectors) {
  if (const Shape shape = known(operation, vectors.shape); shape.rows != 1 && shape.cols != 1) {
    throw ShapeError(text('[', operation, "] the members of ", shape, " are not vectors"));
  }
  return reshaped_extent(vectors, spread_shape(varying, vectors.shape));
}

Extent members_extent(std::string_view operation, Reducer reducer, const Extent& batch) {
  const auto [rows, cols, count] = known(operation, batch.shape);
  return reduced_extent(operation, reducer, reshaped_extent(batch, {rows * cols, count}),
                        ReduceTo::per_col);
}

Extent reduced_extent(std::string_view operation, Reducer reducer, const Extent& a, ReduceTo keep) {
  const Shape shape = known(operation, a.shape);
  if (entry_of(reducer).of_nothing == ReducerEntry::OfNothing::refused &&
      terms_per_result(shape, keep) == 0) {
    throw ShapeError(text('[', operation, "] ", shape, " has no elements to choose from"));
  }
  const Index lines = keep == ReduceTo::per_row ? shape.rows : shape.cols;
  return reshaped_extent(a, {keep == ReduceTo::scalar ? 1 : lines, 1, shape.count});
}

Extent hstack_extent(const Extent& a, const Extent& b) {
  const auto shape = beside(a.shape, b.shape);
  if (!shape) {
    throw ShapeError(text("[hstack] ", a.shape, " and ", b.shape, " do not fit side by side"));
  }
  return joined_extent("hstack", *shape, a, b);
}

Extent vstack_extent(const Extent& a, const Extent& b) {
  const auto shape = beside(a.shape.transposed(), b.shape.transposed());
  if (!shape) {
    throw ShapeError(
        text("[vstack] ", a.shape, " and ", b.shape, " do not fit one above the other"));
  }
  return joined_extent("vstack", shape->transposed(), a, b);
}

Extent pack_extent(const Extent& square) {
  check_square("pack", square.shape);
  return reshaped_extent(square, {packed_size(square.shape.rows), 1});
}

Extent transformed_extent(std::string_view operation, Transform transform, const Extent& a,
                          const Signals& signals) {
  const Shape given = known(operation, a.shape);
  const Shape shape = signals.shape;
  // Far past any memory, and far from overflowing a count of bytes or operations.
  constexpr Index most_elements = Index{1} << 48;
  if (shape.rows < 0 || shape.cols < 0 ||
      shape.rows >
          most_elements / std::max<Index>(shape.cols, 1) / std::max<Index>(shape.count, 1)) {
    throw ShapeError(
        text('[', operation, "] ", given, " to ", shape,
             ": a length is negative, or the result is past the limit of 2^48 elements"));
  }
  if (const Shape bins = signals.taken_by(transform);
      transform == Transform::to_real && bins != given) {
    throw ShapeError(text('[', operation, "] ", given, " is not the spectrum of ", signals.length(),
                          " real points, which is ", bins));
  }
  return reshaped_extent(a, signals.given_by(transform));
}

Extent convolved_extent(const Extent& a, const Extent& b, Rank rank) {
  return joined_extent("conv",
                       vector_shape(rank, convolved_size(known("conv", a.shape).size(),
                                                         known("conv", b.shape).size())),
                       a, b);
}

Extent written_extent(const Extent& right, Shape wrapper, Shape storage) {
  if (right.shape.completed_by(wrapper) != wrapper) {
    throw ShapeError(text("[assign] ", wrapper, " triangle = ", right.shape,
                          ": a wrapper cannot change its shape"));
  }
  return reshaped_extent(right, storage);
}

Extent scattered_extent(const Extent& picked, const Extent& right, Shape storage) {
  if (right.shape.completed_by(picked.shape) != picked.shape) {
    throw ShapeError(
        text("[assign] ", picked.shape, " picked elements = ", right.shape, ": shapes differ"));
  }
  return joined_extent("assign", storage, picked, right);
}

Extent sums_extent(std::string_view operation, const Extent& terms, const Extent& labels,
                   Index bins, Indices indices) {
  const Shape shape = known(operation, terms.shape);
  if (shape.rows != labels.shape.rows) {
    throw ShapeError(text('[', operation, "] ", shape, " needs one label for each row, not ",
                          labels.shape.rows));
  }
  if (bins < 0 || (bins == 0 && shape.rows > 0 && indices == Indices::checked)) {
    throw ShapeError(text('[', operation, "] every label is out of range for ", bins, " bins"));
  }
  return joined_extent(operation, {bins, shape.cols}, terms, labels);
}

}  // namespace lazuli::detail
