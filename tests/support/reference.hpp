// The oracle: Eigen, called directly, in higher precision than anything under test.
#pragma once

#include "eager_matrix.hpp"
#include "support.hpp"

namespace support {

enum class Data : std::uint8_t {
  integers,   // so small that sums and products are exact, and results must match exactly
  fractions,  // from -1 to 1, with every bit in use
};

// Exactly representable in T.
template <class T>
Reference random_reference(Index rows, Index cols, Data data = Data::integers);

template <lazuli::Expression E>
Reference reference_of(const E& e) {
  const auto elements = e.to_host();
  Reference result(e.rows(), e.cols());
  std::copy(elements.begin(), elements.end(), result.data());
  return result;
}

// A complex coefficient where T has room for one.
template <class T>
T coefficient(float re, float im) {
  return lazuli::detail::narrow<T>({re, im});
}

template <class T>
inline constexpr long double epsilon = std::numeric_limits<lazuli::detail::Real<T>>::epsilon();

// Elementwise, within `bound`; NaN never passes.
bool agree(const Reference& actual, const Reference& expected, const Reference& bound);
bool agree(const Reference& actual, const Reference& expected);

// Random elements inside a buffer of NaN: a read past them spoils the result, and holds() finds a
// write past them.
template <class T>
class Guarded {
 public:
  [[nodiscard]] const Reference& value() const { return value_; }
  [[nodiscard]] bool holds(const Reference& expected) const;

 protected:
  Guarded(Reference value, Index first, Index row_stride, Index col_stride);

  [[nodiscard]] T* address(Index offset) { return buffer_.data() + offset; }

 private:
  [[nodiscard]] std::size_t position(Index i, Index j) const;

  Reference value_;
  Index first_;
  Index row_stride_;
  Index col_stride_;
  lazuli::Vector<T> buffer_;
};

enum class Fit : std::uint8_t {
  tight,
  padded,  // with gaps between its columns or rows, and off any 16-byte boundary
};

template <class T>
class TestMatrix : public Guarded<T> {
 public:
  TestMatrix(Index rows, Index cols, lazuli::Layout layout = lazuli::col_major,
             Fit fit = Fit::padded, Data data = Data::integers);

  lazuli::MatrixView<T> view;

 private:
  TestMatrix(Reference value, lazuli::Layout layout, Index first, Index ld);
};

template <class T>
class TestVector : public Guarded<T> {
 public:
  explicit TestVector(Index size, Index inc = 1, Data data = Data::integers);

  lazuli::VectorView<T> view;
};

}  // namespace support
