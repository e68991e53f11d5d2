// What Matrix, Vector and Scalar share: they own their elements.
#pragma once

#include <lazuli/view.hpp>

namespace lazuli {
namespace detail {

template <class Derived, Element T, Rank R>
class Array : public StoredBase<Derived, T, R> {
  using Base = StoredBase<Derived, T, R>;

 public:
  Array(const Array& other)
      : Base(copy_to(other.region_, other.device(), other.layout())), freedom_(other.freedom_) {}

  Array(Array&& other) noexcept
      : Base(other.take()), freedom_(std::exchange(other.freedom_, Freedom::shape_and_device)) {}

  // Keeps this array's layout and device.
  // NOLINTNEXTLINE(cert-oop54-cpp): every assignment allows for overlap
  Array& operator=(const Array& other) {
    assign_from(other.self());
    return *this;
  }

  // Takes the other's buffer, layout and device.
  Array& operator=(Array&& other) noexcept {
    this->region_ = other.take();
    freedom_ = std::exchange(other.freedom_, Freedom::shape_and_device);
    return *this;
  }

  ~Array() = default;

  [[nodiscard]] T* data() { return this->lowest(); }
  [[nodiscard]] const T* data() const { return this->lowest(); }

  template <Numeric N>
  void fill(const N& number) {
    detail::fill<T>(this->region_, number);
  }
  void fill(const T& number) { fill<T>(number); }

  void set(Index i, Index j, T value) { this->write(i, j, value); }
  void set(Index i, T value) { this->write(i, value); }

  template <Rank PartRank>
  [[nodiscard]] View<T, PartRank> part(const Window& window) {
    return View<T, PartRank>(this->region_.part(window));
  }

  template <Rank PartRank>
  [[nodiscard]] View<const T, PartRank> part(const Window& window) const {
    return View<const T, PartRank>(this->region_.part(window));
  }

  [[nodiscard]] Freedom freedom() const { return freedom_; }

 protected:
  explicit Array(Region region, Freedom freedom = Freedom::shape)
      : Base(std::move(region)), freedom_(freedom) {}

  // Empty, until its first value decides its device.
  explicit Array(Device device) : Array(nothing_on(device), Freedom::shape_and_device) {}

  static Region zeros(Shape shape, Layout layout, Device device) {
    return Region::zeros(shape, element_type_of<T>, layout, device);
  }

  template <Expression E>
  Derived& assign_from(const E& e) {
    assign<T, R>(this->region_, freedom_, e);
    freedom_ = Freedom::shape;
    return this->self();
  }

  void settle_on_device() { freedom_ = Freedom::shape; }

 private:
  static Region nothing_on(Device device) {
    const Shape shape = is_vector(R) ? vector_shape(R, 0) : Shape{};
    return Region::unallocated(shape, element_type_of<T>, col_major, device);
  }

  Region take() { return std::exchange(this->region_, nothing_on(this->device())); }

  Freedom freedom_;
};

}  // namespace detail

// Computes `e` now, into a new array. No rewrite crosses it.
template <Expression E>
[[nodiscard]] auto eval(const E& e) {
  return typename detail::Owner<typename E::value_type, E::rank>::Type(e);
}

}  // namespace lazuli
