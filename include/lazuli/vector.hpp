#pragma once

#include <lazuli/array.hpp>

#include <initializer_list>
#include <vector>

namespace lazuli {

// A column or a row. Copies are deep. Assignment resizes it, and keeps its device.
template <Element T, Rank R>
class BasicVector : public detail::Array<BasicVector<T, R>, T, R> {
  using Base = detail::Array<BasicVector, T, R>;

 public:
  // Empty. It takes the device of the first value assigned to it.
  BasicVector() = default;

  // Zeros.
  explicit BasicVector(Index size, Device device = default_device())
      : Base(Base::zeros(detail::vector_shape(R, size), col_major, device)) {}

  BasicVector(std::initializer_list<T> elements, Device device = default_device())
      : Base(copy_of(elements, device)) {}

  explicit BasicVector(const std::vector<T>& elements, Device device = default_device())
      : Base(copy_of(elements, device)) {}

  template <Expression E>
  BasicVector(const E& e) : Base(e.device()) {
    this->assign_from(e);
  }

  explicit BasicVector(detail::Region region) : Base(std::move(region)) {}

  template <Expression E>
  BasicVector& operator=(const E& e) {
    return this->assign_from(e);
  }

  template <Numeric N>
  BasicVector& operator=(const N& number) {
    this->fill(number);
    return *this;
  }

  BasicVector& operator=(std::initializer_list<T> elements) {
    this->settle_on_device();
    return this->assign_from(BasicVector(elements, this->device()));
  }

 private:
  static detail::Region copy_of(const auto& elements, Device device) {
    // A std::vector<bool> has no bytes to read.
    if constexpr (std::same_as<decltype(elements), const std::vector<bool>&>) {
      return copy_of(std::vector<char>(elements.begin(), elements.end()), device);
    } else {
      const detail::Shape shape = detail::vector_shape(R, std::ssize(elements));
      return detail::copy_from_host(Base::on_host(std::data(elements), shape), device, col_major);
    }
  }
};

template <Element T>
using Vector = BasicVector<T, Rank::column>;
template <Element T>
using RowVector = BasicVector<T, Rank::row>;

}  // namespace lazuli
