#include <lazuli/lazy/extents.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

Extent joined(std::string_view operation, Shape shape, const Extent& a, const Extent& b) {
  if (a.is_tied_to_device && b.is_tied_to_device && a.device != b.device) {
    throw DeviceError(text('[', operation, "] one operand is on ", a.device, " and the other on ",
                           b.device, ": copy one with .to(device)"));
  }
  return reshaped_extent(b.is_tied_to_device ? b : a, shape);
}

}  // namespace

Extent reshaped_extent(const Extent& a, Shape shape) {
  return {shape, a.device, a.is_tied_to_device};
}

Extent scalar_extent(const Region& scalar) {
  if (scalar.shape().empty()) {
    throw ShapeError("[Scalar] it has no value, because it was moved from");
  }
  return scalar.extent();
}

Extent transposed_extent(const Extent& a) { return reshaped_extent(a, a.shape.transposed()); }

Extent elementwise_extent(Function function, const Extent& a, Rank a_rank, const Extent& b,
                          Rank b_rank) {
  const std::string_view name = entry_of(function).name;
  if (a_rank != Rank::scalar && b_rank != Rank::scalar && a.shape != b.shape) {
    throw ShapeError(text('[', name, "] ", a.shape, " and ", b.shape, ": shapes differ"));
  }
  return joined(name, a_rank == Rank::scalar ? b.shape : a.shape, a, b);
}

Extent product_extent(const Extent& a, const Extent& b) {
  if (a.shape.cols != b.shape.rows) {
    throw ShapeError(text("[matmul] ", a.shape, " times ", b.shape, ": inner sizes differ"));
  }
  return joined("matmul", {a.shape.rows, b.shape.cols}, a, b);
}

Extent spmat_extent(const Extent& packed) {
  const Index order = packed_order(packed.shape.size());
  return reshaped_extent(packed, {order, order});
}

Extent pack_extent(const Extent& square) {
  if (square.shape.rows != square.shape.cols) {
    throw ShapeError(text("[pack] ", square.shape, " is not square"));
  }
  return reshaped_extent(square, {packed_size(square.shape.rows), 1});
}

void check_row_length(Index row, Index length, Index first_length) {
  if (length != first_length) {
    throw ShapeError(
        text("[Matrix] row ", row, " has ", length, " elements, and row 0 has ", first_length));
  }
}

}  // namespace lazuli::detail
