// The tables of routines and of operations.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// clang-format off
#define LAZULI_ROUTINES(ROW) \
  ROW(copy)    /* an array as it is */ \
  ROW(geam)    /* alpha*op(A) + beta*op(B) */ \
  ROW(gemm)    /* alpha*op(A)*op(B) + beta*C */ \
  ROW(gemv)    /* the same, where the result is a vector */ \
  ROW(ger)     /* the same, for a column times a row */ \
  ROW(trmm)    /* the same, with a trimat on either side of a matrix */ \
  ROW(symm)    /* the same, with a symmat or a hermat */ \
  ROW(trmv)    /* the same, with each of those three and a vector */ \
  ROW(symv) \
  ROW(hemv) \
  ROW(tpmv)    /* the same, with each packed, banded or sparse matrix, and any number of vectors */\
  ROW(spmv) \
  ROW(hpmv) \
  ROW(gbmv) \
  ROW(tbmv) \
  ROW(sbmv) \
  ROW(hbmv) \
  ROW(csrmv) \
  ROW(syrk)    /* a product that is symmetric or Hermitian, such as A*A.t(); only a plan finds it */\
  ROW(syr2k)   /* the same, for A*B.t() + B*A.t() */ \
  ROW(reduce)  /* reductions, or a row times a column, with the elementwise work on both sides */ \
  ROW(scan)    /* running sums or products, with the elementwise work on both sides */ \
  ROW(sort)    /* sorted lines, their positions, or a few of either */ \
  ROW(scatter) /* rows that are written or added where indices say */ \
  ROW(chain)   /* three or more factors; the plan orders them by their shapes */ \
  ROW(fft)     /* any Fourier transform */ \
  ROW(shift)   /* fftshift and ifftshift, which a plan turns into loops */ \
  ROW(conv)    /* which a plan turns into transforms, or a product with a band */ \
  ROW(fused)   /* any other elementwise tree */ \
  ROW(pack)    /* a matrix to one triangle, packed or not */ \
  ROW(unpack)  /* a packed, banded or sparse matrix to a dense one */ \
  ROW(stack)   /* never a step, because its pieces' routines write into the whole */ \
  ROW(solve)   /* an inverse, or a product with one */ \
  ROW(det)     /* det and logdet, which a plan turns into a factorisation and a reduction */ \
  ROW(chol) \
  ROW(lu) \
  ROW(qr) \
  ROW(eigh) \
  ROW(svd) \
  ROW(eig) \
  ROW(batch)   /* a product or a solve of each member; as a step, one kernel for work on members */\
  ROW(check)   /* of indices, of a matrix's elements, and of how its factorisation went */

// Each row has the columns of OperationEntry.
#define LAZULI_OPERATIONS(ROW) \
  /* name, role, commutes with, parameter, shape, cost, inputs, routine */ \
  ROW(operand,           leaf,      none,          load,      operand,     none,         none,      fused) \
  ROW(number,            leaf,      none,          number,    scalar,      none,         none,      fused) \
  ROW(drawn_seed,        leaf,      none,          number,    scalar,      none,         none,      fused) \
  ROW(generate,          formula,   none,          generator, given,       none,         none,      fused) \
  ROW(apply,             pointwise, transposition, function,  common,      function,     none,      fused) \
  ROW(call,              pointwise, transposition, user,      common,      per_element,  none,      fused) \
  ROW(cast,              pointwise, transposition, none,      common,      none,         none,      fused) \
  ROW(part,              view,      conjugation,   window,    window,      none,         none,      fused) \
  ROW(reshape,           view,      conjugation,   none,      given,       none,         none,      fused) \
  ROW(each_row,          view,      conjugation,   none,      each_row,    none,         none,      fused) \
  ROW(each_col,          view,      conjugation,   none,      each_col,    none,         none,      fused) \
  ROW(each_line,         view,      conjugation,   none,      each_line,   none,         none,      fused) \
  ROW(each_member,       view,      conjugation,   none,      each_member, none,         none,      fused) \
  ROW(remap,             formula,   conjugation,   own,       own,         none,         none,      fused) \
  ROW(pick,              formula,   conjugation,   own,       own,         none,         none,      fused) \
  ROW(search,            formula,   none,          none,      first,       none,         none,      fused) \
  ROW(entries,           formula,   none,          none,      entries,     none,         none,      fused) \
  ROW(kron,              formula,   conjugation,   none,      given,       per_element,  none,      fused) \
  ROW(joined_members,    formula,   conjugation,   none,      given,       none,         none,      fused) \
  ROW(diagmat,           formula,   conjugation,   none,      diagonal,    none,         none,      fused) \
  ROW(wrap,              formula,   none,          wrapper,   wrapped,     none,         none,      fused) \
  ROW(reduce,            other,     none,          reduction, reduced,     reduction,    none,      fused) \
  ROW(scan,              other,     conjugation,   reduction, common,      per_element,  formulas,  scan) \
  ROW(product,           other,     both,          brackets,  product,     product,      none,      fused) \
  ROW(distances,         other,     none,          none,      given,       distances,    formulas,  reduce) \
  ROW(product_diagonal,  other,     none,          window,    window,      none,         none,      fused) \
  ROW(transform,         other,     none,          signals,   transformed, transform,    stored,    fft) \
  ROW(inverse,           other,     none,          none,      inverse,     inverse,      none,      fused) \
  ROW(kept_inverse,      other,     none,          method,    inverse,     none,         none,      fused) \
  ROW(piece,             other,     none,          piece,     given,       none,         none,      fused) \
  ROW(det,               other,     none,          none,      scalar,      lu,           none,      fused) \
  ROW(logdet,            other,     none,          none,      scalar,      lu,           none,      fused) \
  ROW(sign_of_det,       other,     none,          none,      scalar,      lu,           none,      fused) \
  ROW(hstack,            routine,   none,          none,      hstack,      none,         own,       stack) \
  ROW(vstack,            routine,   none,          none,      vstack,      none,         own,       stack) \
  ROW(pack,              routine,   none,          triangle,  packed,      none,         own,       pack) \
  ROW(shift,             routine,   none,          signals,   common,      none,         formulas,  shift) \
  ROW(sort,              routine,   none,          own,       own,         none,         formulas,  sort) \
  ROW(scatter,           routine,   none,          own,       scattered,   none,         formulas,  scatter) \
  ROW(convolve2,         routine,   none,          own,       own,         convolution,  converted, conv) \
  ROW(convolve,          routine,   none,          none,      convolved,   convolution,  converted, conv) \
  ROW(orthogonal_factor, routine,   none,          none,      given,       none,         stored,    qr) \
  ROW(batch_product,     routine,   none,          none,      product,     product,      own,       batch) \
  ROW(batch_inverse,     routine,   none,          method,    common,      batch_lu,     stored,    batch) \
  ROW(batch_factor,      routine,   none,          none,      common,      batch_chol,   stored,    batch) \
  /* Only a tree has these. The normal form lacks the first three, and `into` is at its root. */ \
  ROW(transpose,         other,     none,          none,      common,      none,         none,      fused) \
  ROW(conjugate,         other,     none,          none,      common,      none,         none,      fused) \
  ROW(spd,               other,     none,          none,      common,      none,         none,      fused) \
  ROW(into,              other,     none,          wrapper,   wrapped,     none,         none,      fused) \
  /* Only the passes make these, and graph/node.hpp says what they are. */ \
  ROW(constant,          formula,   none,          none,      given,       none,         none,      fused) \
  ROW(tap_sum,           formula,   none,          none,      given,       none,         none,      fused) \
  ROW(factorise,         other,     none,          none,      given,       none,         none,      fused) \
  ROW(inverse_root,      other,     none,          none,      given,       none,         none,      fused) \
  ROW(pivot_term,        other,     none,          none,      given,       none,         none,      fused) \
  ROW(matmul,            other,     both,          none,      given,       none,         none,      fused) \
  ROW(outer_product,     other,     none,          none,      given,       none,         none,      fused) \
  ROW(pairwise,          other,     none,          none,      given,       none,         none,      fused) \
  ROW(sampled,           formula,   none,          none,      given,       none,         none,      fused) \
  ROW(substitution,      routine,   none,          none,      given,       none,         formulas,  solve) \
  ROW(tiled_product,     other,     none,          none,      given,       none,         none,      fused) \
  ROW(product_call,      other,     none,          none,      given,       none,         none,      fused) \
  ROW(streamed,          routine,   none,          none,      given,       none,         formulas,  gemm) \
  ROW(streamed_element,  formula,   none,          none,      given,       none,         none,      fused) \
  ROW(band_storage,      routine,   none,          none,      given,       none,         formulas,  fused) \
  ROW(stored,            array,     none,          none,      given,       none,         none,      fused) \
  ROW(side_by_side,      array,     none,          none,      given,       none,         none,      fused) \
  ROW(as_members,        array,     none,          none,      given,       none,         none,      fused) \
  ROW(nonzeros,          array,     none,          none,      given,       none,         none,      fused)
// clang-format on

#define LAZULI_ENUMERATOR(name, ...) name,
#define LAZULI_ROUTINE_ENUMERATOR(name) name,

namespace lazuli {

// What a statement is cut into, whoever provides it.
enum class Routine : std::uint8_t { LAZULI_ROUTINES(LAZULI_ROUTINE_ENUMERATOR) };

namespace detail {

enum class Operation : std::uint8_t { LAZULI_OPERATIONS(LAZULI_ENUMERATOR) };

enum class Role : std::uint8_t {
  leaf,
  pointwise,  // it works element by element, and repeats a scalar child
  view,       // it has its child's elements under other indices
  formula,    // any other that a loop computes one element at a time
  array,      // it says where a value lies in memory
  routine,    // it has a routine of its own, which writes all of its result
  other,      // the passes know it by name
};

// Which flips of its result it can pass on to its children.
enum class Commutes : std::uint8_t { none, transposition, conjugation, both };

// Which of the tree's details and arguments it takes, apart from a shape.
enum class ParameterRule : std::uint8_t {
  none,
  load,
  number,
  generator,
  function,
  user,
  window,
  wrapper,
  reduction,
  brackets,
  signals,
  method,
  piece,
  triangle,
  own,  // a Remap, a Picking or a Sorting, as it is
};

// passes/import/shapes.cpp has these rules.
enum class ShapeRule : std::uint8_t {
  operand,
  scalar,
  given,
  own,  // its parameter has it
  first,
  scattered,
  entries,
  common,
  window,
  each_row,
  each_col,
  each_line,
  each_member,
  diagonal,
  wrapped,
  reduced,
  product,
  transformed,
  inverse,
  hstack,
  vstack,
  packed,
  convolved,
};

// passes/import/as_written.cpp has these.
enum class CostRule : std::uint8_t {
  none,
  function,
  per_element,
  reduction,
  product,
  distances,
  transform,
  convolution,
  inverse,
  lu,
  batch_lu,
  batch_chol,
};

// How a routine takes its children.
enum class Inputs : std::uint8_t {
  none,  // it is no routine
  stored,
  converted,  // stored, and a formula in the type that the routine computes in
  formulas,   // it computes them as it reads them
  own,        // the pass `group` has a case for it
};

struct OperationEntry {
  std::string_view name;
  Role role;
  Commutes commutes;
  ParameterRule parameter;
  ShapeRule shape;
  CostRule cost;
  Inputs inputs;
  Routine routine;  // if it has inputs
};

#define LAZULI_ENTRY(name, role, commutes, parameter, shape, cost, inputs, routine) \
  OperationEntry{#name,                                                             \
                 Role::role,                                                        \
                 Commutes::commutes,                                                \
                 ParameterRule::parameter,                                          \
                 ShapeRule::shape,                                                  \
                 CostRule::cost,                                                    \
                 Inputs::inputs,                                                    \
                 Routine::routine},
inline constexpr std::array operation_table{LAZULI_OPERATIONS(LAZULI_ENTRY)};
#undef LAZULI_ENTRY
#undef LAZULI_ENUMERATOR
#undef LAZULI_ROUTINE_ENUMERATOR

constexpr const OperationEntry& entry_of(Operation operation) {
  return operation_table[static_cast<std::size_t>(operation)];
}

constexpr bool is_pointwise(Operation operation) {
  return entry_of(operation).role == Role::pointwise;
}
constexpr bool is_determinant(Operation operation) {
  using enum Operation;
  return operation == det || operation == logdet || operation == sign_of_det;
}
constexpr bool is_view(Operation operation) { return entry_of(operation).role == Role::view; }

}  // namespace detail
}  // namespace lazuli
