// What a wrapper declares about its storage.
#pragma once

#include <lazuli/core/shape.hpp>

namespace lazuli::detail {

// How the elements are stored.
enum class StorageScheme : std::uint8_t { dense, packed, band, sparse };

// What the elements that are not stored are: zeros, or the mirror image of the others.
enum class MatrixKind : std::uint8_t { general, triangular, symmetric, hermitian };

// The diagonals on each side of the main one that may hold nonzeros.
struct Bandwidth {
  Index below = 0;
  Index above = 0;

  // LAPACK is faster with the factors of a tridiagonal matrix if its diagonals lie along memory.
  [[nodiscard]] Layout layout_of_lu() const {
    return below == 1 && above == 1 ? row_major : col_major;
  }
  bool operator==(const Bandwidth&) const = default;
};

// The part that is known at compile time.
struct StorageKind {
  StorageScheme scheme{};
  MatrixKind fill{};

  [[nodiscard]] constexpr bool mirrors() const { return fill >= MatrixKind::symmetric; }
  // Whether its storage can be far smaller than the dense matrix.
  [[nodiscard]] constexpr bool is_mostly_zeros() const { return scheme >= StorageScheme::band; }
  // The wrapper that only hides elements, so that it takes any formula as it comes.
  [[nodiscard]] constexpr bool is_mask() const {
    return scheme == StorageScheme::dense && fill == MatrixKind::triangular;
  }

  bool operator==(const StorageKind&) const = default;
};

// The part that is not.
struct BandShape {
  Shape shape;
  Triangular half = {};  // unless the fill is general
  // The stored diagonals on each side of the main one, which may be more than the shape has.
  Index below = 0;
  Index above = 0;

  [[nodiscard]] Bandwidth bandwidth(StorageKind kind) const {
    return kind.mirrors() ? Bandwidth{below + above, below + above} : Bandwidth{below, above};
  }
  bool operator==(const BandShape&) const = default;
};

// Each row and column number of a band or a sparse matrix fits an int.
inline constexpr Index most_lines = (Index{1} << 31) - 1;

// These throw a ShapeError, which names the wrapper, where the storage does not fit.
BandShape dense_form(std::string_view name, MatrixKind fill, Shape storage, Triangular half);
BandShape packed_form(std::string_view name, Shape storage, Triangular half);
BandShape band_form(std::string_view name, Shape storage, Triangular half);
BandShape general_band_form(Shape storage, Index rows, Index below, Index above);

}  // namespace lazuli::detail
