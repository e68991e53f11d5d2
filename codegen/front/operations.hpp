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
  ROW(check)   /* of indices, of a matrix's elements, and of how its factorisation went */ \
  ROW(exchange) /* what the ranks of a group send each other at once; only a plan has it */ \
  ROW(grad)    /* never a step, because a plan turns it into a formula */

// Each row has the columns of OperationEntry.
#define LAZULI_OPERATIONS(ROW)                                                                                                             \
  /*  name,              role,      commutes with, parameter, shape,       cost,        inputs,    routine, derivative,        sharding */ \
  ROW(operand,           leaf,      none,          load,      operand,     none,        none,      fused,   nothing,           gathering)  \
  ROW(number,            leaf,      none,          number,    scalar,      none,        none,      fused,   nothing,           gathering)  \
  ROW(drawn_seed,        leaf,      none,          number,    scalar,      none,        none,      fused,   nothing,           gathering)  \
  ROW(generate,          formula,   none,          generator, given,       none,        none,      fused,   nothing,           gathering)  \
  ROW(apply,             pointwise, transposition, function,  common,      function,    none,      fused,   function,          elements)   \
  ROW(call,              pointwise, transposition, user,      common,      per_element, none,      fused,   call,              elements)   \
  ROW(cast,              pointwise, transposition, none,      common,      none,        none,      fused,   copy,              elements)   \
  ROW(part,              view,      conjugation,   window,    window,      none,        none,      fused,   part,              window)     \
  ROW(reshape,           view,      conjugation,   none,      given,       none,        none,      fused,   reshape,           reshaping)  \
  ROW(each_row,          view,      conjugation,   none,      each_row,    none,        none,      fused,   repetition,        repetition) \
  ROW(each_col,          view,      conjugation,   none,      each_col,    none,        none,      fused,   repetition,        repetition) \
  ROW(each_line,         view,      conjugation,   none,      each_line,   none,        none,      fused,   nothing,           gathering)  \
  ROW(each_member,       view,      conjugation,   none,      each_member, none,        none,      fused,   repetition,        repetition) \
  ROW(remap,             formula,   conjugation,   own,       own,         none,        none,      fused,   remap,             shifting)   \
  ROW(pick,              formula,   conjugation,   own,       own,         none,        none,      fused,   pick,              picking)    \
  ROW(search,            formula,   none,          none,      first,       none,        none,      fused,   nothing,           search)     \
  ROW(entries,           formula,   none,          none,      entries,     none,        none,      fused,   entries,           gathering)  \
  ROW(kron,              formula,   conjugation,   none,      given,       per_element, none,      fused,   kron,              gathering)  \
  ROW(joined_members,    formula,   conjugation,   none,      given,       none,        none,      fused,   reshape,           reshaping)  \
  ROW(diagmat,           formula,   conjugation,   none,      diagonal,    none,        none,      fused,   diagonal,          members)    \
  ROW(wrap,              formula,   none,          wrapper,   wrapped,     none,        none,      fused,   wrapper,           members)    \
  ROW(reduce,            other,     none,          reduction, reduced,     reduction,   none,      fused,   reduction,         reduction)  \
  ROW(scan,              other,     conjugation,   reduction, common,      per_element, formulas,  scan,    scan,              scan)       \
  ROW(product,           other,     both,          brackets,  product,     product,     none,      fused,   product,           product)    \
  ROW(distances,         other,     none,          none,      given,       distances,   formulas,  reduce,  distances,         distances)  \
  ROW(product_diagonal,  other,     none,          window,    window,      none,        none,      fused,   product_diagonal,  gathering)  \
  ROW(transform,         other,     none,          signals,   transformed, transform,   stored,    fft,     transform,         signals)    \
  ROW(inverse,           other,     none,          none,      inverse,     inverse,     none,      fused,   inverse,           gathering)  \
  ROW(kept_inverse,      other,     none,          method,    inverse,     none,        none,      fused,   nothing,           gathering)  \
  ROW(piece,             other,     none,          piece,     given,       none,        none,      fused,   piece,             piece)      \
  ROW(det,               other,     none,          none,      scalar,      lu,          none,      fused,   determinant,       gathering)  \
  ROW(logdet,            other,     none,          none,      scalar,      lu,          none,      fused,   determinant,       gathering)  \
  ROW(sign_of_det,       other,     none,          none,      scalar,      lu,          none,      fused,   nothing,           gathering)  \
  ROW(hstack,            routine,   none,          none,      hstack,      none,        own,       stack,   stack,             stack)      \
  ROW(vstack,            routine,   none,          none,      vstack,      none,        own,       stack,   stack,             stack)      \
  ROW(pack,              routine,   none,          triangle,  packed,      none,        own,       pack,    pack,              gathering)  \
  ROW(shift,             routine,   none,          signals,   common,      none,        formulas,  shift,   shift,             signals)    \
  ROW(sort,              routine,   none,          own,       own,         none,        formulas,  sort,    sort,              sorting)    \
  ROW(scatter,           routine,   none,          own,       scattered,   none,        formulas,  scatter, scatter,           scattering) \
  ROW(convolve2,         routine,   none,          own,       own,         convolution, converted, conv,    plane_convolution, convolution)\
  ROW(convolve,          routine,   none,          none,      convolved,   convolution, converted, conv,    convolution,       gathering)  \
  ROW(orthogonal_factor, routine,   none,          none,      given,       none,        stored,    qr,      nothing,           given_q)    \
  ROW(batch_product,     routine,   none,          none,      product,     product,     own,       batch,   product,           members)    \
  ROW(batch_inverse,     routine,   none,          method,    common,      batch_lu,    stored,    batch,   inverse,           members)    \
  ROW(batch_factor,      routine,   none,          none,      common,      batch_chol,  stored,    batch,   nothing,           members)    \
  /* The pass `differentiate` removes these two. */                                                                                        \
  ROW(gradient,          other,     none,          none,      first,       none,        formulas,  grad,    nothing,           gathering)  \
  ROW(stop_gradient,     pointwise, both,          none,      common,      none,        none,      fused,   nothing,           elements)   \
  /* Only a tree has these. The normal form lacks the first three, and `into` is at its root. */                                           \
  /* A placeholder is the operand of that number, in the derivative of a user's function. */                                               \
  ROW(transpose,         other,     none,          none,      common,      none,        none,      fused,   nothing,           gathering)  \
  ROW(conjugate,         other,     none,          none,      common,      none,        none,      fused,   nothing,           gathering)  \
  ROW(spd,               other,     none,          none,      common,      none,        none,      fused,   nothing,           gathering)  \
  ROW(into,              other,     none,          wrapper,   wrapped,     none,        none,      fused,   nothing,           gathering)  \
  ROW(placeholder,       leaf,      none,          number,    scalar,      none,        none,      fused,   nothing,           gathering)  \
  /* Only the passes make these, and graph/node.hpp says what they are. */                                                                 \
  ROW(constant,          formula,   none,          none,      given,       none,        none,      fused,   nothing,           elements)   \
  ROW(tap_sum,           formula,   none,          none,      given,       none,        none,      fused,   nothing,           shifting)   \
  ROW(factorise,         other,     none,          none,      given,       none,        none,      fused,   nothing,           members)    \
  ROW(inverse_root,      other,     none,          none,      given,       none,        none,      fused,   nothing,           gathering)  \
  ROW(pivot_term,        other,     none,          none,      given,       none,        none,      fused,   nothing,           gathering)  \
  ROW(matmul,            other,     both,          none,      given,       none,        none,      fused,   nothing,           product)    \
  ROW(outer_product,     other,     none,          none,      given,       none,        none,      fused,   nothing,           gathering)  \
  ROW(pairwise,          other,     none,          none,      given,       none,        none,      fused,   nothing,           gathering)  \
  ROW(sampled,           formula,   none,          none,      given,       none,        none,      fused,   nothing,           gathering)  \
  ROW(substitution,      routine,   none,          none,      given,       none,        formulas,  solve,   nothing,           gathering)  \
  ROW(tiled_product,     other,     none,          none,      given,       none,        none,      fused,   nothing,           gathering)  \
  ROW(product_call,      other,     none,          none,      given,       none,        none,      fused,   nothing,           gathering)  \
  ROW(streamed,          routine,   none,          none,      given,       none,        formulas,  gemm,    nothing,           gathering)  \
  ROW(streamed_element,  formula,   none,          none,      given,       none,        none,      fused,   nothing,           gathering)  \
  ROW(band_storage,      routine,   none,          none,      given,       none,        formulas,  fused,   nothing,           gathering)  \
  ROW(thin_qr,           routine,   none,          none,      given,       none,        stored,    qr,      nothing,           gathering)  \
  ROW(reflected,         routine,   none,          none,      given,       none,        stored,    qr,      nothing,           gathering)  \
  ROW(stored,            array,     none,          none,      given,       none,        none,      fused,   copy,              elements)   \
  ROW(side_by_side,      array,     none,          none,      given,       none,        none,      fused,   nothing,           reshaping)  \
  ROW(as_members,        array,     none,          none,      given,       none,        none,      fused,   reshape,           reshaping)  \
  ROW(nonzeros,          array,     none,          none,      given,       none,        none,      fused,   nothing,           gathering)

// passes/shard/rules.cpp has a rule for each. Work that has no split form gathers its children.
#define LAZULI_SHARDINGS(ROW) \
  ROW(gathering) ROW(convolution) ROW(distances) ROW(elements) ROW(given_q) ROW(members) \
  ROW(picking) ROW(piece) ROW(product) ROW(reduction) ROW(repetition) ROW(reshaping) ROW(scan) \
  ROW(scattering) ROW(search) ROW(shifting) ROW(signals) ROW(sorting) ROW(stack) ROW(window)

// passes/differentiate/ has a rule for each.
#define LAZULI_DERIVATIVES(ROW) \
  ROW(nothing) ROW(call) ROW(convolution) ROW(copy) ROW(determinant) ROW(diagonal) \
  ROW(distances) ROW(entries) ROW(function) ROW(inverse) ROW(kron) ROW(pack) ROW(part) ROW(pick) \
  ROW(piece) ROW(plane_convolution) ROW(product) ROW(product_diagonal) ROW(reduction) ROW(remap) \
  ROW(repetition) ROW(reshape) ROW(scan) ROW(scatter) ROW(shift) ROW(sort) ROW(stack) \
  ROW(transform) ROW(wrapper)
// clang-format on

#define LAZULI_ENUMERATOR(name, ...) name,
#define LAZULI_PLAIN_ENUMERATOR(name) name,

namespace lazuli {

// What a statement is cut into, whoever provides it.
enum class Routine : std::uint8_t { LAZULI_ROUTINES(LAZULI_PLAIN_ENUMERATOR) };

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

enum class Derivative : std::uint8_t { LAZULI_DERIVATIVES(LAZULI_PLAIN_ENUMERATOR) };

enum class Sharding : std::uint8_t { LAZULI_SHARDINGS(LAZULI_PLAIN_ENUMERATOR) };

struct OperationEntry {
  std::string_view name;
  Role role;
  Commutes commutes;
  ParameterRule parameter;
  ShapeRule shape;
  CostRule cost;
  Inputs inputs;
  Routine routine;  // if it has inputs
  Derivative derivative;
  Sharding sharding;
};

#define LAZULI_ENTRY(name, role, commutes, parameter, shape, cost, inputs, routine, derivative, \
                     sharding)                                                                  \
  OperationEntry{#name,                                                                         \
                 Role::role,                                                                    \
                 Commutes::commutes,                                                            \
                 ParameterRule::parameter,                                                      \
                 ShapeRule::shape,                                                              \
                 CostRule::cost,                                                                \
                 Inputs::inputs,                                                                \
                 Routine::routine,                                                              \
                 Derivative::derivative,                                                        \
                 Sharding::sharding},
inline constexpr std::array operation_table{LAZULI_OPERATIONS(LAZULI_ENTRY)};
#undef LAZULI_ENTRY
#undef LAZULI_ENUMERATOR
#undef LAZULI_PLAIN_ENUMERATOR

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
