// Plans factorisations, the checks that go with them, and solves with their factors.
#pragma once

#include <lazuli/codegen/steps/loop_builder.hpp>
#include <lazuli/codegen/steps/structured_ref.hpp>
#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

// A matrix in the form in which it is solved. The members are those of FactorPart; for a diagonal
// or triangular matrix, `left` is just its diagonal or its storage. A QR with a `right` has Q and R
// themselves.
struct Factors {
  Method method;
  ArrayRef left;
  std::optional<ArrayRef> vector = {};
  std::optional<ArrayRef> right = {};
  std::optional<ArrayRef> row_scales = {};
  std::optional<ArrayRef> pivots = {};
  Triangular form = {};
  std::optional<StructuredRef> compact = {};  // packed or band storage, which `left` looks up
  Findings unchecked = {};
  bool may_be_singular = false;
  std::optional<ArrayRef> dependent = {};  // the column that makes it so, once that is looked for
  std::optional<ArrayRef> matrix_diagonal = {};  // from before Cholesky's method
  Index depth = 0;  // of the product that the matrix is, whose rounding errors it has
  std::optional<ArrayRef> failed = {};  // a bool, where a failure does not stop the plan

  [[nodiscard]] ArrayRef diagonal() const;
};

// Whether our own kernels take it, which read the matrix wherever it lies.
bool has_own_factorisation(Method method, ElementType type, Shape shape, const Planning& planning);

// Decomposes the matrix in `work`, which is column-major. It has to be there already, unless it has
// its own factorisation.
Factors factorise(const Factorisation& how, const ArrayRef& matrix, const ArrayRef& work,
                  PlanData& plan);

// The same for a square band, which stays as it is. The method is LU or Cholesky.
Factors factorise_band(const Factorisation& how, const StructuredRef& matrix, PlanData& plan);
// From the storage that it has left, with so many diagonals below the main one.
Factors band_factors(Method method, const ArrayRef& storage, Index below);

// Returns how many there were, in the part that the method reads.
ArrayRef count_and_clear_non_finite(Method method, const ArrayRef& matrix, PlanData& plan);

// Looks for non-finite elements in what has `left` as given.
void examine(Factors& factors, PlanData& plan);

// An Index, as Findings::dependent has it.
ArrayRef dependent_column(Factors& factors, PlanData& plan);

enum class Need : std::uint8_t { factors, inverse };

// Checks what has not been checked yet.
void check(Factors& factors, Need need, PlanData& plan);

// The value, or NaN if the factorisation has failed.
Value unless_failed(const std::optional<ArrayRef>& failed, Value value, LoopBuilder& loop);

// cuSOLVER indexes some arrays with an int.
bool fits_solver(Shape shape);
void check_solver_size(Routine routine, Shape shape, std::string_view what = "a matrix");

// inv(flip(A)), where A has these factors. Solves are from the left: X*inv(A) is (inv(A')*X')'.
struct Inverse {
  Factors factors;
  Flip flip;

  // Whether solve_in_place can work in this array.
  [[nodiscard]] bool can_work_in(const ArrayRef& work) const;
};

// `work` has the right side in its top rows, and as many rows as the factors. Returns the solution.
ArrayRef solve_in_place(const Inverse& inverse, const ArrayRef& work, PlanData& plan);

// b = inv(a)*b
void solve_triangular(ArrayRef a, Triangular form, ArrayRef b, PlanData& plan);

// work = op(Q)*work, for the full Q of a QR factorisation.
void reflect(const Factors& qr, Op op, const ArrayRef& work, PlanData& plan);

}  // namespace lazuli::detail
