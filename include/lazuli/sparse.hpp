#pragma once

#include <lazuli/codegen/runtime/storage.hpp>
#include <lazuli/sparse_formulas.hpp>

#include <vector>

namespace lazuli {

// A matrix that stores only the elements that it is given, as compressed rows. They never change,
// so copies share them.
template <FloatingElement T>
class Sparse : public ExpressionBase<Sparse<T>, T, Rank::matrix> {
  static_assert(detail::is_blas_type(detail::element_type_of<T>),
                "lazuli: a Sparse has float, double or complex elements");

 public:
  // All zeros.
  Sparse() : Sparse(0, 0) {}
  Sparse(Index rows, Index cols, Device device = default_device())
      : Sparse(rows, cols, {}, {}, {}, device) {}

  // Element (row_of[k], col_of[k]) is values[k], in any order, and repeats are summed.
  template <std::integral I = Index>
  Sparse(Index rows, Index cols, const std::vector<I>& row_of, const std::vector<I>& col_of,
         const std::vector<T>& values, Device device = default_device())
      : matrix_(detail::from_triplets(detail::Triplets{{rows, cols},
                                                       detail::element_type_of<T>,
                                                       as_indices(row_of),
                                                       as_indices(col_of),
                                                       std::as_bytes(std::span(values))},
                                      device)) {}

  // The same from columns of the language, on their device.
  template <Expression I, Expression J, Expression V>
  Sparse(Index rows, Index cols, const I& row_of, const J& col_of, const V& values) {
    detail::check_indices<I>();
    detail::check_indices<J>();
    detail::check_assignable<T, Rank::column, V>();
    const detail::Extent indices =
        detail::joined_extent("Sparse", {}, row_of.extent(), col_of.extent());
    const Scope here{detail::joined_extent("Sparse", {}, indices, values.extent()).home()};
    matrix_ = detail::from_triplets({rows, cols}, detail::evaluate(row_of),
                                    detail::evaluate(col_of), Vector<T>(values).region());
  }

  // It computes the formula now, and stores the elements that are not zero.
  template <MatrixExpression E>
  Sparse(const E& e) {
    detail::check_assignable<T, Rank::matrix, E>();
    const Scope here{e.device()};
    matrix_ = detail::assemble<T>(detail::tree_of(e), detail::known("Sparse", e.extent().shape));
    matrix_ = detail::placed_like(detail::Flattened(detail::tree_of(e)).formula(), matrix_);
  }

  explicit Sparse(detail::SharedSparse matrix) : matrix_(std::move(matrix)) {}

  // Formulas and graphs that were made from a Sparse follow it when it is moved, and are stale once
  // it is assigned to. A move leaves the matrix in both, so that no Sparse is without one.
  Sparse(const Sparse& other) : matrix_(other.matrix_) {}
  Sparse(Sparse&& other) noexcept
      // NOLINTNEXTLINE(performance-move-constructor-init, cert-oop11-cpp): see above
      : matrix_(other.matrix_), tenancy_(other.tenancy_), term_(tenancy_->begin_next()) {}

  Sparse& operator=(const Sparse& other) noexcept {
    if (this != &other && matrix_ != other.matrix_) {
      detail::note_sparse_assignment(made_in_);
      std::exchange(tenancy_, std::make_shared<detail::Tenancy>())
          ->end(term_, detail::Departure::sparse_reassigned);
      term_ = tenancy_->current();
      matrix_ = other.matrix_;
    }
    return *this;
  }

  ~Sparse() = default;

  // clang-format off
  template <class E> requires detail::Operands<Sparse, E> Sparse& operator+=(const E& e) { return *this = *this + e; }
  template <class E> requires detail::Operands<Sparse, E> Sparse& operator-=(const E& e) { return *this = *this - e; }
  template <class E> requires detail::Operands<Sparse, E> Sparse& operator*=(const E& e) { return *this = *this * e; }
  template <class E> requires detail::Operands<Sparse, E> Sparse& operator%=(const E& e) { return *this = *this % e; }
  template <class E> requires detail::Operands<Sparse, E> Sparse& operator/=(const E& e) { return *this = *this / e; }
  // clang-format on

  // The stored elements, which may include zeros.
  [[nodiscard]] Index nonzeros() const { return matrix_->sparsity().nonzeros; }

  [[nodiscard]] Sparse to(Device device) const { return Sparse(detail::placed(matrix_, device)); }

  [[nodiscard]] const detail::SharedSparse& entries() const { return matrix_; }
  [[nodiscard]] detail::Extent extent() const { return matrix_->extent(); }

  [[nodiscard]] auto tree() const { return detail::make_sparse<T>({matrix_, tenancy_, term_}); }

  template <Rank PartRank, class W>
  [[nodiscard]] auto part(const W& window) const {
    return detail::part_of<PartRank>(tree(), window);
  }

 private:
  static std::span<const Index> as_indices(const std::vector<Index>& given) { return given; }
  static std::vector<Index> as_indices(const auto& given) { return {given.begin(), given.end()}; }

  detail::SharedSparse matrix_;
  std::shared_ptr<detail::Tenancy> tenancy_ = std::make_shared<detail::Tenancy>();
  detail::Tenancy::Term term_ = tenancy_->current();
  detail::RecordingId made_in_ = detail::current_recording();
};

// The user's own compressed rows, on whichever device they are. The columns of each row ascend. The
// indices are checked now and must not change, but each use reads the values anew.
template <ViewElement T>
[[nodiscard]] auto csr_view(Index rows, Index cols, const int* starts, const int* columns,
                            T* values) {
  using Value = std::remove_const_t<T>;
  constexpr detail::ElementType type = detail::element_type_of<Value>;
  static_assert(detail::is_blas_type(type),
                "lazuli: csr_view takes float, double or complex values");
  const detail::SharedSparse matrix =
      detail::borrow_csr({rows, cols}, starts, columns, values, type);
  return detail::make_sparse<Value>(detail::lasting_operand(matrix),
                                    VectorView<const Value>(matrix->arrays().values));
}

}  // namespace lazuli
