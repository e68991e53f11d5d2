// A formula that names some elements of an array or a view, and so is a destination too: a packed
// or triangle wrapper, or what indices pick.
#pragma once

#include <lazuli/lazy/evaluate.hpp>

namespace lazuli::detail {

template <class E>
concept Picked = Plain<E>::Tag::operation == Operation::pick;

// As with a view, assigning to it writes those elements, and no others.
template <class Formula>
class WritableFormula : public Formula {
  using T = ValueOf<Formula>;

 public:
  explicit WritableFormula(Formula formula) : Formula(std::move(formula)) {}
  WritableFormula(const WritableFormula&) = default;
  ~WritableFormula() = default;

  // clang-format off
  void operator=(const WritableFormula&) const& = delete;  // lazuli: write t.copy_from(u) for the elements
  // clang-format on

  // NOLINTNEXTLINE(cert-oop54-cpp): every assignment allows for overlap
  const WritableFormula& operator=(const WritableFormula& other) const&& {
    return *this = other.tree();
  }

  template <Expression E>
  void copy_from(const E& e) const {
    *this = tree_of(e);
  }

  template <Expression E>
    requires(!std::same_as<Plain<E>, WritableFormula>)
  const WritableFormula& operator=(E&& e) const {
    return written(right_side(*this, std::forward<E>(e)));
  }

  template <Numeric N>
  const WritableFormula& operator=(const N& number) const {
    return *this = make_constant<T, Formula::rank>(this->shape(), number);
  }

  // Takes in every repeat of an index, which reading the elements and assigning them would not.
  template <Function Sign, class E>
  const WritableFormula& accumulate(const E& e) const {
    const auto terms = detail::apply<Sign>(make_constant<T, Formula::rank>(this->shape(), 0), e);
    check_assignable<T, Formula::rank, Plain<decltype(terms)>>();
    return written(scattered(terms, Combine::add));
  }

  [[nodiscard]] const Formula& tree() const { return *this; }
  [[nodiscard]] Storage storage() const { return {hana::at_c<0>(leaf().children())}; }

  template <Expression E>
  [[nodiscard]] auto into_storage(E&& e) const {
    if constexpr (Picked<Formula>) {
      return scattered(e, Combine::overwrite);
    } else {
      const BandShape& form = hana::at_c<1>(this->children());
      const Extent extent = written_extent(e.extent(), form.shape, leaf().extent().shape);
      return make_node<Tag<Operation::into, Formula::Tag::detail>, ValueOf<E>, Rank::matrix>(
          extent, tree_of(std::forward<E>(e)), form);
    }
  }

 private:
  [[nodiscard]] const auto& leaf() const { return hana::at_c<0>(this->children()); }

  template <class Root>
  const WritableFormula& written(const Root& root) const {
    Storage destination = storage();
    execute_one(destination, root);
    return *this;
  }

  template <Expression E>
  [[nodiscard]] auto scattered(const E& e, Combine combine) const {
    const auto& indices = hana::at_c<1>(this->children());
    Picking picking = hana::at_c<2>(this->children());
    picking.combine = combine;
    const Extent extent = scattered_extent(this->extent(), e.extent(), leaf().extent().shape);
    if constexpr (Plain<decltype(indices)>::rank == Rank::row) {
      return make_node<Tag<Operation::scatter>, T, Formula::rank>(extent, leaf(), indices.t(),
                                                                  tree_of(e), picking);
    } else {
      return make_node<Tag<Operation::scatter>, T, Formula::rank>(extent, leaf(), indices,
                                                                  tree_of(e), picking);
    }
  }
};

}  // namespace lazuli::detail
