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
      : Array(copy_to(other.region(), other.region().placement(), other.layout()),
              other.storage_.resizable) {}

  Array(Array&& other) noexcept : Base(other.take()) {}

  // Keeps this array's layout and device.
  // NOLINTNEXTLINE(cert-oop54-cpp): every assignment allows for overlap
  Array& operator=(const Array& other) {
    assign_from(other.self());
    return *this;
  }

  // Takes the other's buffer, layout and device. But while a view, a formula or a graph refers to
  // this array, elements of its own shape and device are copied into its own buffer.
  Array& operator=(Array&& other) noexcept {
    if (this != &other && !copy_instead_of_move(this->storage_, other.region())) {
      Storage taken = other.take();
      this->storage_.replace(std::move(taken.region));
      this->storage_.resizable = taken.resizable;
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
  void set(Index i, Index j, const ScalarExpression auto& value) { this->write(i, j, value); }
  void set(Index i, const ScalarExpression auto& value) { this->write(i, value); }

  // It exchanges the elements if anything refers to either array, and else the buffers.
  // NOLINTNEXTLINE(performance-noexcept-swap): that may run out of memory
  friend void swap(Derived& a, Derived& b) {
    const Region& ours = a.region();
    const Region& theirs = b.region();
    if ((ours.is_shared() || theirs.is_shared()) && ours.shape() == theirs.shape() &&
        ours.device() == theirs.device()) {
      return exchange_elements(ours, theirs);
    }
    std::swap(a, b);
  }

  template <Rank PartRank>
  [[nodiscard]] View<T, PartRank> part(const Window& window) {
    return View<T, PartRank>(this->region().part(window));
  }

  template <Rank PartRank>
  [[nodiscard]] View<const T, PartRank> part(const Window& window) const {
    return View<const T, PartRank>(this->region().part(window));
  }

  // This rank's rows or members of a split array, and all of any other.
  [[nodiscard]] View<T, R> local() { return View<T, R>(this->region().local()); }
  [[nodiscard]] View<const T, R> local() const { return View<const T, R>(this->region().local()); }

  using Base::storage;
  [[nodiscard]] Storage& storage() { return this->storage_; }

 protected:
  explicit Array(Region region, Resizable resizable = Resizable::shape)
      : Base({std::move(region), resizable}) {}

  // Empty, until its first value decides its device.
  explicit Array(Device device) : Array(nothing_on(device), Resizable::shape_and_device) {}

  // The same, with a buffer of no bytes, so that what is made from it learns when it gets a value.
  Array()
      : Array(Region::uninitialised(empty_shape, element_type_of<T>, col_major, default_device()),
              Resizable::shape_and_device) {}

  static Region zeros(Shape shape, Layout layout, Device device) {
    return new_zeros(shape, element_type_of<T>, layout, placement_for(R, device));
  }

  template <Expression E>
  Derived& assign_from(const E& e) {
    detail::assign<T, R>(this->storage_, e);
    return this->self();
  }

  void settle_on_device() { this->storage_.resizable = Resizable::shape; }

 private:
  static constexpr Shape empty_shape =
      is_vector(R) ? vector_shape(R, 0) : Shape{.count = R == Rank::batch ? 0 : 1};

  static Region nothing_on(Device device) {
    return Region::unallocated(empty_shape, element_type_of<T>, col_major, device);
  }

  Storage take() { return move_out_of(this->storage_, nothing_on(this->device())); }
};

}  // namespace detail

// Computes `e` now, into a new array. No rewrite crosses it.
template <Expression E>
[[nodiscard]] auto eval(const E& e) {
  typename detail::Owner<typename E::value_type, E::rank>::Type result(e);
  detail::bar_forwarding();
  return result;
}

}  // namespace lazuli
