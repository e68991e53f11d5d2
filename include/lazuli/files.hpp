#pragma once

#include <lazuli/io/load.hpp>
#include <lazuli/matrix.hpp>
#include <lazuli/vector.hpp>

#include <filesystem>

namespace lazuli {

// Reads a Matrix Market file (.mtx) into a Matrix, a Vector or a Sparse on the default device.
// Throws a FileError with the file, the line and the cause.
template <Expression A>
[[nodiscard]] A load(const std::filesystem::path& path) {
  using T = typename A::value_type;
  constexpr detail::ElementType type = detail::element_type_of<T>;
  static_assert(detail::is_blas_type(type),
                "lazuli: load makes float, double or complex elements; cast<T> converts them");
  if constexpr (requires(A matrix) { matrix.nonzeros(); }) {
    return A(detail::load_sparse(path, type));
  } else {
    static_assert(
        std::same_as<A, typename detail::Owner<T, A::rank>::Type> && A::rank != Rank::scalar,
        "lazuli: load makes a Matrix, a Vector or a Sparse; write load<Matrix<double>>(path)");
    return A(detail::load(path, type, A::rank));
  }
}

}  // namespace lazuli
