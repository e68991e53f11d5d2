#include "reference.hpp"

#include <algorithm>
#include <random>

namespace support {
namespace {

constexpr Index margin = 16;

std::mt19937_64& generator() {
  // NOLINTNEXTLINE(cert-msc*, bugprone-random-generator-seed): failures must repeat
  static std::mt19937_64 seeded(1);
  return seeded;
}

Index leading_dimension(Index line, Fit fit) { return line + (fit == Fit::padded ? 3 : 0); }

}  // namespace

template <class T>
Reference random_reference(Index rows, Index cols, Data data) {
  const auto draw = [&]() -> double {
    return data == Data::integers ? std::uniform_int_distribution(-4, 4)(generator())
                                  : std::uniform_real_distribution(-1.0, 1.0)(generator());
  };
  return Reference::NullaryExpr(rows, cols,
                                [&] { return Wide(lazuli::detail::narrow<T>({draw(), draw()})); });
}

bool agree(const Reference& actual, const Reference& expected, const Reference& bound) {
  if (actual.rows() != expected.rows() || actual.cols() != expected.cols()) {
    MESSAGE("the result is ", actual.rows(), "×", actual.cols());
    return false;
  }
  for (Index j = 0; j < actual.cols(); ++j) {
    for (Index i = 0; i < actual.rows(); ++i) {
      if (!(std::abs(actual(i, j) - expected(i, j)) <= bound(i, j).real())) {
        MESSAGE("(", i, ", ", j, ") is ", actual(i, j), ", not ", expected(i, j));
        return false;
      }
    }
  }
  return true;
}

bool agree(const Reference& actual, const Reference& expected) {
  return agree(actual, expected, Reference::Zero(expected.rows(), expected.cols()));
}

template <class T>
Guarded<T>::Guarded(Reference value, Index first, Index row_stride, Index col_stride)
    : value_(std::move(value)), first_(first), row_stride_(row_stride), col_stride_(col_stride) {
  const Index reach = value_.rows() * std::abs(row_stride) + value_.cols() * std::abs(col_stride);
  std::vector<T> host(static_cast<std::size_t>(reach + 3 * margin), T(not_a_number));
  for (Index j = 0; j < value_.cols(); ++j) {
    for (Index i = 0; i < value_.rows(); ++i) {
      host[position(i, j)] = lazuli::detail::narrow<T>(cdouble(value_(i, j)));
    }
  }
  buffer_ = lazuli::Vector<T>(host);
}

template <class T>
std::size_t Guarded<T>::position(Index i, Index j) const {
  return static_cast<std::size_t>(first_ + i * row_stride_ + j * col_stride_);
}

template <class T>
bool Guarded<T>::holds(const Reference& expected) const {
  std::vector<T> host = buffer_.to_host();
  const Reference actual = Reference::NullaryExpr(
      value_.rows(), value_.cols(),
      [&](Index i, Index j) { return Wide(std::exchange(host[position(i, j)], T(not_a_number))); });
  const bool guards_stand = std::ranges::all_of(host, [](T x) { return std::isnan(std::real(x)); });
  CHECK_MESSAGE(guards_stand, "something was written outside the destination");
  return guards_stand && agree(actual, expected);
}

template <class T>
TestMatrix<T>::TestMatrix(Index rows, Index cols, lazuli::Layout layout, Fit fit, Data data)
    : TestMatrix(random_reference<T>(rows, cols, data), layout,
                 margin + (fit == Fit::padded ? 1 : 0),
                 leading_dimension(layout == lazuli::row_major ? cols : rows, fit)) {}

template <class T>
TestMatrix<T>::TestMatrix(Reference value, lazuli::Layout layout, Index first, Index ld)
    : Guarded<T>(std::move(value), first, layout == lazuli::row_major ? ld : 1,
                 layout == lazuli::row_major ? 1 : ld),
      view(lazuli::matrix_view(this->address(first), this->value().rows(), this->value().cols(),
                               layout, ld)) {}

template <class T>
TestVector<T>::TestVector(Index size, Index inc, Data data)
    : Guarded<T>(random_reference<T>(size, 1, data), margin + (inc < 0 ? (1 - size) * inc : 0), inc,
                 0),
      view(lazuli::vector_view(this->address(margin), size, inc)) {}

#define INSTANTIATE(T)                                        \
  template Reference random_reference<T>(Index, Index, Data); \
  template class Guarded<T>;                                  \
  template class TestMatrix<T>;                               \
  template class TestVector<T>;
INSTANTIATE(float)
INSTANTIATE(double)
INSTANTIATE(cfloat)
INSTANTIATE(cdouble)

}  // namespace support
