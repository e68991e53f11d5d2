#pragma once

#include <lazuli/io/load.hpp>
#include <lazuli/matrix.hpp>
#include <lazuli/vector.hpp>

#include <filesystem>

namespace lazuli {

// Reads a Matrix Market file (.mtx) into a Matrix or Vector on the default device. Throws a
// FileError with the file, the line and the cause.
template <Expression A>
[[nodiscard]] A load(const std::filesystem::path& path) {
  using T = typename A::value_type;
  static_assert(
      std::same_as<A, typename detail::Owner<T, A::rank>::Type> && A::rank != Rank::scalar,
      "lazuli: load makes a Matrix or a Vector; write load<Matrix<double>>(path)");
  static_assert(detail::is_blas_type(detail::element_type_of<T>),
                "lazuli: load makes float, double or complex elements; cast<T> converts them");
  return A(detail::load(path, detail::element_type_of<T>, A::rank));
}

}  // namespace lazuli
