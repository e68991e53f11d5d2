// Matrix Market (.mtx), NumPy (.npy) and CSV (.csv) files, told apart by their extensions.
#pragma once

#include <lazuli/batch.hpp>
#include <lazuli/io/files.hpp>
#include <lazuli/matrix.hpp>
#include <lazuli/scalar.hpp>
#include <lazuli/sparse.hpp>
#include <lazuli/vector.hpp>

#include <filesystem>

namespace lazuli {

// Makes an array or a Sparse, on the default device unless another follows. A FileError has the
// file, line and cause.
template <Expression A, std::same_as<Device>... Where>
  requires(sizeof...(Where) <= 1)
[[nodiscard]] A load(const std::filesystem::path& path, Where... device) {
  using T = typename A::value_type;
  if constexpr (requires(A matrix) { matrix.nonzeros(); }) {
    return A(detail::load_sparse(path, detail::element_type_of<T>, device...));
  } else {
    static_assert(std::same_as<A, typename detail::Owner<T, A::rank>::Type>,
                  "lazuli: load makes an array or a Sparse; write load<Matrix<double>>(path)");
    return A(detail::load(path, detail::element_type_of<T>, A::rank, device...));
  }
}

// A file of that name is replaced only by a whole new one.
template <Expression E>
void save(const std::filesystem::path& path, const E& e) {
  if constexpr (detail::Stored<E>) {
    detail::save_array(path, e.region(), E::rank);
  } else {
    save(path, eval(e));
  }
}

template <FloatingElement T>
void save(const std::filesystem::path& path, const Sparse<T>& matrix) {
  if (!detail::save_sparse(path, matrix.entries(), detail::element_type_of<T>)) {
    save(path, eval(matrix));
  }
}

}  // namespace lazuli
