// A packed or triangle wrapper of an array or a view, which is a destination too.
#pragma once

#include <lazuli/lazy/evaluate.hpp>

namespace lazuli::detail {

// As with a view, assigning to it writes elements: those of its triangle, and no others.
template <class Wrapper>
class WritableTriangle : public Wrapper {
 public:
  explicit WritableTriangle(Wrapper wrapper) : Wrapper(std::move(wrapper)) {}
  WritableTriangle(const WritableTriangle&) = default;
  ~WritableTriangle() = default;

  // clang-format off
  void operator=(const WritableTriangle&) const& = delete;  // lazuli: write t.copy_from(u) for the elements
  // clang-format on

  // NOLINTNEXTLINE(cert-oop54-cpp): every assignment allows for overlap
  const WritableTriangle& operator=(const WritableTriangle& other) const&& {
    return *this = other.tree();
  }

  template <Expression E>
  void copy_from(const E& e) const {
    *this = tree_of(e);
  }

  template <Expression E>
    requires(!std::same_as<Plain<E>, WritableTriangle>)
  const WritableTriangle& operator=(E&& e) const {
    Storage destination = storage();
    execute_one(destination, right_side(*this, std::forward<E>(e)));
    return *this;
  }

  [[nodiscard]] const Wrapper& tree() const { return *this; }
  [[nodiscard]] Storage storage() const { return {hana::at_c<0>(leaf().children())}; }

  template <Expression E>
  [[nodiscard]] auto into_storage(E&& e) const {
    const BandShape& form = hana::at_c<1>(this->children());
    const Extent extent = written_extent(e.extent(), form.shape, leaf().extent().shape);
    return make_node<Tag<Operation::into, Wrapper::Tag::detail>, ValueOf<E>, Rank::matrix>(
        extent, tree_of(std::forward<E>(e)), form);
  }

 private:
  [[nodiscard]] const auto& leaf() const { return hana::at_c<0>(this->children()); }
};

}  // namespace lazuli::detail
