#include <lazuli/core/error.hpp>
#include <lazuli/core/sparse/counting_sort.hpp>
#include <lazuli/core/sparse/routines.hpp>
#include <lazuli/core/text.hpp>

#include <Eigen/SparseCore>

#include <cstring>

namespace lazuli::detail::on_cpu {
namespace {

template <class T>
using EigenCsr = Eigen::SparseMatrix<T, Eigen::RowMajor>;

template <class T>
Eigen::Map<const EigenCsr<T>> mapped(const CsrArrays& a) {
  return {a.shape.rows,      a.shape.cols,    a.nonzeros(),
          ints_of(a.starts), ints_of(a.cols), reinterpret_cast<const T*>(a.values.first())};
}

template <class T>
CsrArrays evaluated(const auto& formula) try {
  const EigenCsr<T> result = formula;
  CsrArrays arrays = CsrArrays::with_room({result.rows(), result.cols()}, result.nonZeros(),
                                          element_type_of<T>, Device::cpu());
  std::copy_n(result.outerIndexPtr(), result.rows() + 1, ints_of(arrays.starts));
  std::copy_n(result.innerIndexPtr(), result.nonZeros(), ints_of(arrays.cols));
  std::copy_n(result.valuePtr(), result.nonZeros(), reinterpret_cast<T*>(arrays.values.first()));
  return arrays;
} catch (const std::bad_alloc&) {
  throw OutOfMemory(text("[Sparse] the host has no room for the entries of a ",
                         Shape{formula.rows(), formula.cols()},
                         " result, or they are past the limit of 2^31 - 1"));
}

}  // namespace

CsrArrays transpose(const CsrArrays& a) {
  CsrArrays result =
      CsrArrays::with_room(a.shape.transposed(), a.nonzeros(), a.values.type(), Device::cpu());
  const auto size = static_cast<std::size_t>(size_of(a.values.type()));
  auto row = static_cast<int>(a.shape.rows);
  counting_sort(std::span<const int>(ints_of(a.cols), a.nonzeros()),
                std::span(ints_of(result.starts), a.shape.cols + 1), [&](int k, int position) {
                  while (ints_of(a.starts)[row] > k) {
                    --row;
                  }
                  ints_of(result.cols)[position] = row;
                  std::memcpy(result.values.first() + position * size, a.values.first() + k * size,
                              size);
                });
  return result;
}

// The factor is real, so that it leaves the other part of a complex infinity alone.
CsrArrays sum(const CsrArrays& a, double beta, const CsrArrays& b) {
  return with_blas_type(a.values.type(), [&]<class T>(T /*zero*/) {
    return evaluated<T>(mapped<T>(a) + static_cast<Real<T>>(beta) * mapped<T>(b));
  });
}

CsrArrays product(const CsrArrays& a, const CsrArrays& b) {
  return with_blas_type(a.values.type(), [&]<class T>(T /*zero*/) {
    return evaluated<T>(mapped<T>(a) * mapped<T>(b));
  });
}

void write_rows(const CsrArrays& a, int* rows) {
  const int* const starts = ints_of(a.starts);
  for (int i = 0; i < a.shape.rows; ++i) {
    std::fill(rows + starts[i], rows + starts[i + 1], i);
  }
}

}  // namespace lazuli::detail::on_cpu
