// What a node holds besides its children. Every member takes part in a defaulted ==, so two
// different values cannot be taken for one.
#pragma once

#include <lazuli/codegen/front/coefficient.hpp>
#include <lazuli/core/failure.hpp>

#include <variant>

namespace lazuli::detail {

// Numbers the distinct arrays and views of a job.
using RegionId = std::size_t;

// An operand's elements, as they are after so many of the job's assignments have written them.
struct Load {
  RegionId region;
  std::size_t version;
  bool is_known_zero;

  auto operator<=>(const Load&) const = default;
};

// All that a plan may know of one of the statement's numbers.
struct GivenNumber {
  Slot slot;
  Slot first_equal;
  bool is_zero;
  bool is_positive;  // these two, only where the job has an inverse, a gradient or a sparse matrix
  bool is_negative;
  int bits;
  int weight;
  std::optional<double> simple_exponent;

  bool operator==(const GivenNumber&) const = default;
};

struct Reduction {
  Reducer reducer;
  ReduceTo to;
  Label label{Routine::reduce};

  bool operator==(const Reduction&) const = default;
};

// How a product was written: the depth in that tree of the multiplication after each factor but the
// last. Unless they bind, products that differ only in their brackets are the same value.
struct Brackets {
  std::vector<int> depths;
  bool bind = false;

  bool operator==(const Brackets& other) const {
    return bind == other.bind && (!bind || depths == other.depths);
  }
};

struct Spectrum {
  Transform transform;
  Signals signals;

  bool operator==(const Spectrum&) const = default;
};

// The pattern of a sparse operand or, under col_major, of its transpose.
struct SparseRows {
  Slot matrix = {};
  Layout order = row_major;
  Sparsity sparsity = {};
  SparseShare share = SparseShare::all;

  [[nodiscard]] SparseRows flipped(Flip flip) const {
    return flip.transposed ? SparseRows{matrix, order == row_major ? col_major : row_major,
                                        sparsity.transposed(), share}
                           : *this;
  }

  bool operator==(const SparseRows&) const = default;
};

// A sparse one has no child, unless other values than the operand's own fill its pattern.
struct Wrapper {
  StorageKind kind;
  BandShape form;
  SparseRows rows = {};

  bool operator==(const Wrapper&) const = default;
};

struct Factorisation {
  enum class Use : std::uint8_t { here, kept };

  Method method;
  Use use = Use::here;
  Cause unless_definite = Cause::indefinite;
  Index depth = 0;  // of the product that the matrix is, whose rounding errors it has
  Triangle triangle = lower;
  StorageScheme scheme = StorageScheme::dense;  // of the factors that LU or Cholesky makes

  bool operator==(const Factorisation&) const = default;
};

struct Symmetries {
  std::optional<Symmetry> of_result = {};
  std::optional<Symmetry> between_factors = {};  // so that a is a flip of b

  bool operator==(const Symmetries&) const = default;
};

// What one call does with the product of a and b.
struct ProductTerm {
  enum class Form : std::uint8_t {
    plain,     // alpha*a*b + beta*target, after the third child, if any, is written to the target
    mirrored,  // the same, plus the mirror image of alpha*a*b
    biased,    // activation(alpha*a*b + third child)
  };

  Coefficient alpha;
  Coefficient beta{0};
  Symmetries symmetries = {};
  Form form = Form::plain;
  Function activation{};                // `add` if there is none
  std::optional<Side> structured = {};  // the factor that is read from its own storage

  bool operator==(const ProductTerm&) const = default;
};

struct Streaming {
  enum class Sink : std::uint8_t {
    reducers,  // a column for each
    best,      // columns with the positions of the best terms, and then as many with those terms
    product,
    product_of_softmax,
  };

  Sink sink;
  std::vector<Reducer> reducers = {};
  Direction direction = ascending;
  ElementType factor_type{};
  Function pairing = Function::multiply;  // as `pairwise` has it
  // Whether the formula is where(mask, terms, scalar), and the mask changes at most once along any
  // row or column.
  bool is_masked = false;

  bool operator==(const Streaming&) const = default;
};

using Parameter = std::variant<std::monostate, Load, GivenNumber, double, Generator, Function,
                               const UserFunction*, Window, Wrapper, Reduction, Brackets, Spectrum,
                               Method, PieceOf, Triangle, Remap, Picking, Sorting, Factorisation,
                               Operation, Symmetries, Label, ProductTerm, Streaming>;

}  // namespace lazuli::detail
