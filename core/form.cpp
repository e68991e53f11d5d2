#include <lazuli/core/form.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <algorithm>

namespace lazuli::detail {
namespace {

constexpr Index all_diagonals = INT64_MAX;

BandShape one_sided(Shape shape, Triangular half, Index diagonals) {
  return half.triangle == upper ? BandShape{shape, half, 0, diagonals}
                                : BandShape{shape, half, diagonals, 0};
}

void check_band_size(std::string_view name, Shape shape) {
  if (std::max(shape.rows, shape.cols) > most_lines) {
    throw ShapeError(
        text('[', name, "] ", shape, " is past the limit of 2^31 - 1 rows or columns"));
  }
}

}  // namespace

BandShape dense_form(std::string_view name, MatrixKind fill, Shape storage, Triangular half) {
  if (fill != MatrixKind::triangular) {
    check_square(name, storage);
  }
  return one_sided(storage, half, all_diagonals);
}

BandShape packed_form(std::string_view name, Shape storage, Triangular half) {
  const Index order = packed_order(name, storage.size());
  return one_sided({order, order}, half, all_diagonals);
}

BandShape band_form(std::string_view name, Shape storage, Triangular half) {
  if (known(name, storage).rows == 0 && storage.cols > 0) {
    throw ShapeError(text('[', name, "] the storage is ", storage,
                          ", and needs 1 row or more: one for each diagonal"));
  }
  const Shape shape{storage.cols, storage.cols};
  check_band_size(name, shape);
  return one_sided(shape, half, std::max<Index>(storage.rows - 1, 0));
}

BandShape general_band_form(Shape storage, Index rows, Index below, Index above) {
  const auto [least, most] = std::minmax({rows, below, above});
  if (least < 0 || most > most_lines) {
    throw ShapeError(text("[gbmat] m = ", rows, ", kl = ", below, ", ku = ", above,
                          ": each must be from 0 to 2^31 - 1"));
  }
  if (known("gbmat", storage).rows < below + 1 + above) {
    throw ShapeError(text("[gbmat] the storage is ", storage, ", and kl = ", below, " and ku = ",
                          above, " need ", below + 1 + above, " rows: one for each diagonal"));
  }
  const Shape shape{rows, storage.cols};
  check_band_size("gbmat", shape);
  return {shape, {}, below, above};
}

}  // namespace lazuli::detail
