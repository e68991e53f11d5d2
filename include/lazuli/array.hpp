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
      : Array(copy_to(other.region(), other.device(), other.layout()), other.storage_.freedom) {}

  Array(Array&& other) noexcept : Base(other.take()) {}

  // Keeps this array's layout and device.
  // NOLINTNEXTLINE(cert-oop54-cpp): every assignment allows for overlap
  Array& operator=(const Array& other) {
    assign_from(other.self());
    return *this;
  }

  // Takes the other's buffer, layout and device.
  Array& operator=(Array&& other) noexcept {
    if (!record_move_into(this->storage_, other.region())) {
      const RecordingId made_in = this->storage_.made_in;
      this->storage_ = other.take();
      this->storage_.made_in = made_in;
    }
    return *this;
  }

  ~Array() = default;

  [[nodiscard]] T* data() { return this->lowest(); }
  [[nodiscard]] const T* data() const { return this->lowest(); }

  template <Numeric N>
  void fill(const N& number) {
    detail::fill<T>(this->region(), number);
  }
  void fill(const T& number) { fill<T>(number); }

  void set(Index i, Index j, T value) { this->write(i, j, value); }
  void set(Index i, T value) { this->write(i, value); }

  template <Rank PartRank>
  [[nodiscard]] View<T, PartRank> part(const Window& window) {
    return View<T, PartRank>(this->region().part(window));
  }

  template <Rank PartRank>
  [[nodiscard]] View<const T, PartRank> part(const Window& window) const {
    return View<const T, PartRank>(this->region().part(window));
  }

  using Base::storage;
  [[nodiscard]] Storage& storage() { return this->storage_; }

 protected:
  explicit Array(Region region, Freedom freedom = Freedom::shape)
      : Base({std::move(region), freedom}) {}

  // Empty, until its first value decides its device.
  explicit Array(Device device) : Array(nothing_on(device), Freedom::shape_and_device) {}

  static Region zeros(Shape shape, Layout layout, Device device) {
    return new_zeros(shape, element_type_of<T>, layout, device);
  }

  template <Expression E>
  Derived& assign_from(const E& e) {
    detail::assign<T, R>(this->storage_, e);
    return this->self();
  }

  void settle_on_device() { this->storage_.freedom = Freedom::shape; }

 private:
  static Region nothing_on(Device device) {
    const Shape shape =
        is_vector(R) ? vector_shape(R, 0) : Shape{.count = R == Rank::batch ? 0 : 1};
    return Region::unallocated(shape, element_type_of<T>, col_major, device);
  }

  Storage take() {
    if (std::optional<Region> copy = record_move_from(this->storage_)) {
      return {std::move(*copy), this->storage_.freedom};
    }
    return {std::exchange(this->storage_.region, nothing_on(this->device())),
            std::exchange(this->storage_.freedom, Freedom::shape_and_device)};
  }
};

}  // namespace detail

// Computes `e` now, into a new array. No rewrite crosses it.
template <Expression E>
[[nodiscard]] auto eval(const E& e) {
  return typename detail::Owner<typename E::value_type, E::rank>::Type(e);
}

}  // namespace lazuli
