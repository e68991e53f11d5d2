#pragma once

#include <lazuli/array.hpp>

namespace lazuli {

// One value, kept on the device. A formula shares it, and reads it when it is evaluated.
template <Element T>
class Scalar : public detail::Array<Scalar<T>, T, Rank::scalar> {
  using Base = detail::Array<Scalar, T, Rank::scalar>;

 public:
  // Zero. It takes the device of the first expression assigned to it.
  Scalar() : Base(zero_on(default_device()), detail::Resizable::shape_and_device) {}

  explicit Scalar(Device device) : Base(zero_on(device)) {}

  template <Numeric N>
  Scalar(const N& number, Device device = default_device()) : Scalar(device) {
    this->fill(number);
  }

  template <Expression E>
  Scalar(const E& e) : Base(e.device()) {
    this->assign_from(e);
  }

  explicit Scalar(detail::Region region) : Base(std::move(region)) {}

  template <Expression E>
  Scalar& operator=(const E& e) {
    return this->assign_from(e);
  }

  template <Numeric N>
  Scalar& operator=(const N& number) {
    if (this->size() == 0) {  // it was moved from
      this->storage_.replace(zero_on(this->device()));
    }
    this->fill(number);
    this->settle_on_device();
    return *this;
  }

  // Or `s = {3}` would make a Scalar on the default device, and move that in.
  Scalar& operator=(const T& number) {
    operator= <T>(number);
    return *this;
  }

 private:
  static detail::Region zero_on(Device device) { return Base::zeros({1, 1}, col_major, device); }
};

}  // namespace lazuli
