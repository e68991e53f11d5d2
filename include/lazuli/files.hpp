// Matrix Market files, NumPy's files and archives, and tables of text, told apart by extension.
#pragma once

#include <lazuli/batch.hpp>
#include <lazuli/io/files.hpp>
#include <lazuli/matrix.hpp>
#include <lazuli/scalar.hpp>
#include <lazuli/sparse.hpp>
#include <lazuli/vector.hpp>

#include <filesystem>

namespace lazuli {
namespace detail {

template <class A>
concept IsSparse = requires(const A& matrix) { matrix.nonzeros(); };

template <class... Where>
concept AtMostADevice = sizeof...(Where) <= 1 && (std::same_as<Where, Device> && ...);

template <Expression A>
A loaded(const FileSource& source, auto... device) {
  using T = typename A::value_type;
  if constexpr (IsSparse<A>) {
    return A(load_sparse(source, element_type_of<T>, device...));
  } else {
    static_assert(std::same_as<A, typename Owner<T, A::rank>::Type>,
                  "lazuli: load makes an array or a Sparse; write load<Matrix<double>>(path)");
    return A(load(source, element_type_of<T>, A::rank, device...));
  }
}

}  // namespace detail

// Makes an array or a Sparse, on the default device unless another follows. A FileError has the
// file, line and cause.
template <Expression A, class... Where>
  requires detail::AtMostADevice<Where...>
[[nodiscard]] A load(const std::filesystem::path& path, Where... device) {
  return detail::loaded<A>({path}, device...);
}

// The array of that name in a .npz archive.
template <Expression A, class... Where>
  requires detail::AtMostADevice<Where...>
[[nodiscard]] A load(const std::filesystem::path& path, std::string_view name, Where... device) {
  return detail::loaded<A>({.path = path, .name = std::string(name)}, device...);
}

template <Expression A, class... Where>
  requires detail::AtMostADevice<Where...>
[[nodiscard]] A load(const std::filesystem::path& path, const Csv& options, Where... device) {
  return detail::loaded<A>({.path = path, .options = options}, device...);
}

// A value to save in a .npz archive. A formula is computed now, and an array is read when it is
// saved.
template <Expression E>
[[nodiscard]] detail::Named named(std::string name, const E& e) {
  if constexpr (detail::IsSparse<E>) {
    return {std::move(name), e.entries()};
  } else if constexpr (detail::Stored<E>) {
    return {std::move(name), detail::Named::Array{e.region(), E::rank}};
  } else {
    const auto value = std::make_shared<const decltype(eval(e))>(eval(e));
    return {std::move(name), detail::Named::Array{value->region(), E::rank, value}};
  }
}

template <std::same_as<detail::Named>... More>
void save(const std::filesystem::path& path, const detail::Named& first, const More&... more) {
  detail::save_archive(path, std::array{first, more...});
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
