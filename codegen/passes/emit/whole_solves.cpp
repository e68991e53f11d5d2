// Emits the solves that one kernel does from the matrix itself, on a GPU.
#include <lazuli/codegen/passes/emit/emitter.hpp>
#include <lazuli/codegen/passes/group/grouper.hpp>
#include <lazuli/codegen/routines/solver/tall.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/target/solving.hpp>

namespace lazuli::detail {
namespace {

struct WholeSolve : LeftSolve {
  Flip flip = inverse.flip() * orientation;
  int uses = 1;  // of the factors, in the graph

  [[nodiscard]] Expr factors() const { return factors_behind(inverse); }
  [[nodiscard]] const Factorisation& how() const { return factors().get<Factorisation>(); }
};

// The kernels make an identity for themselves.
WholeSolve with_implicit_identity(Expr x) {
  LeftSolve solve = from_the_left(x);
  if (solve.b && kind_of(*solve.b) == FactorKind::identity) {
    solve.b.reset();
  }
  return {solve};
}

// The two substitutions with Cholesky's factor are one solve again, if nothing else needs the
// first.
std::optional<WholeSolve> as_whole_solve(Expr x, const Graph& graph) {
  const WholeSolve outer = with_implicit_identity(x);
  if (!outer.factors().is(Operation::factorise)) {
    return std::nullopt;
  }
  if (!outer.inverse.is(Operation::inverse_root)) {
    return outer;
  }
  const Expr b = outer.b.value_or(x);
  if (!b.is(Operation::stored) || b.flip() != Flip{} || graph.shared.contains(b) ||
      !b[0].is(Operation::matmul)) {
    return std::nullopt;
  }
  WholeSolve inner = with_implicit_identity(b[0]);
  inner.uses = 2;
  const bool are_halves = inner.orientation == outer.orientation && !inner.flip.transposed &&
                          outer.inverse == inner.inverse.flipped(adjoining);
  return are_halves ? std::optional(inner) : std::nullopt;
}

std::map<Expr, Index> count_uses_of_factors(const Graph& graph) {
  std::map<Expr, Index> uses;
  for (const Expr x : nodes_of(graph)) {
    for (const Expr child : x->children) {
      if (factors_behind(x) == x && factors_behind(child).is(Operation::factorise)) {
        ++uses[factors_behind(child)];
      }
    }
  }
  return uses;
}

bool is_only_use(const WholeSolve& solve, Emitter& emitter) {
  auto& uses = emitter.uses_of_factors;
  if (!uses) {
    uses = count_uses_of_factors(emitter.graph);
  }
  return (*uses)[solve.factors()] == solve.uses;
}

// The columns of a stack, as vectors that have each element which the band needs.
bool collect_diagonals(Expr piece, const BandShape& form, std::vector<ArrayRef>& rows,
                       Emitter& emitter) {
  if (piece.is(Operation::hstack) && piece.flip() == Flip{}) {
    return std::ranges::all_of(
        piece->children, [&](Expr child) { return collect_diagonals(child, form, rows, emitter); });
  }
  const bool is_padded = piece.is(Operation::remap) && piece.flip() == Flip{} &&
                         piece.get<Remap>().down.repeats == 1 &&
                         piece.get<Remap>().across == AxisMap{};
  const Expr vector = is_padded ? piece[0] : piece;
  const Index offset = is_padded ? piece.get<Remap>().down.offset : 0;
  const Index right = form.above - std::ssize(rows);
  if (!vector.is(Operation::operand) || vector.flip().conjugated || vector.shape().cols != 1 ||
      offset + std::max<Index>(right, 0) < 0 ||
      offset + form.shape.cols + std::min<Index>(right, 0) > vector.shape().rows) {
    return false;
  }
  rows.push_back(emitter.emit_array(vector).transposed());
  rows.back() = rows.back().shifted(offset * rows.back().strided.col_stride);
  return true;
}

// The vectors of a `tridiag` are read where they lie.
std::vector<ArrayRef> storage_of(Expr band, ElementType type, Emitter& emitter) {
  const BandShape& form = band.get<Wrapper>().form;
  const Expr storage = band[0];
  std::vector<ArrayRef> rows;
  if (form.below + form.above <= stairs::widest_for_a_thread && storage.is(Operation::stored) &&
      storage.flip() == Flip{} &&
      collect_diagonals(storage[0].flipped(transposing), form, rows, emitter) &&
      std::ranges::count(rows, type, &ArrayRef::type) == std::ssize(rows)) {
    return rows;
  }
  return {as_type(emitter.emit_array(storage), type, emitter.plan)};
}

// Cholesky's method has to read the same triangle under any flip.
Flip as_read_by(Method method, Flip flip) {
  return method == Method::cholesky ? flip.on_hermitian() : flip;
}

// The call for a `factorise` of a band with so many right sides, if it is the fastest way.
std::optional<SolveByPartitions> by_partitions(Expr factors, Flip flip, const ArrayRef& like_x,
                                               Emitter& emitter) {
  const Planning& planning = emitter.plan.planning;
  const auto& how = factors.get<Factorisation>();
  const Expr band = factors[0];
  const Wrapper* wrapper = wrapper_of(band);
  if (wrapper == nullptr || wrapper->kind.scheme != StorageScheme::band) {
    return std::nullopt;
  }
  const auto& [shape, half, below, above] = wrapper->form;
  const bool is_bidiagonal = how.method == Method::triangular && below + above == 1 &&
                             shape.rows >= least_order_for_partitions &&
                             planning.allows_gpu_kernels();
  flip = as_read_by(how.method, flip * band.flip());
  SolveByPartitions call{{},       {how.method, how.unless_definite, planning.checks},
                         {like_x}, {shape.rows, shape.cols, below, above},
                         flip,     half.diag};
  call.x = like_x.shape().empty() ? std::nullopt : std::optional(like_x);
  tune(call, planning.machine);
  if (!is_bidiagonal && (how.scheme != StorageScheme::band || !beats_dense_solve(call, planning))) {
    return std::nullopt;
  }
  call.storage = storage_of(band, like_x.type, emitter);
  call.room = emitter.plan.temporary(like_x.type, {call.offsets().end, 1});
  return call;
}

constexpr std::string_view in_parallel = "the band is solved in parallel, in its own storage";

}  // namespace

std::optional<ArrayRef> emit_whole_solve(Expr x, const Spare& room, Emitter& emitter) {
  PlanData& plan = emitter.plan;
  const auto solve =
      plan.planning.machine.is_gpu() ? as_whole_solve(x, emitter.graph) : std::nullopt;
  if (!solve) {
    return std::nullopt;
  }
  const Factorisation& how = solve->how();
  const Expr matrix = solve->factors()[0];
  const ElementType type = computed_type(x->type);
  const Shape shape = solve->orientation.transposed ? x.shape().transposed() : x.shape();
  const auto right_side = [&]() -> std::optional<ArrayRef> {
    return solve->b ? std::optional(
                          emitter.emit_plain_array(*solve->b, type).flipped(solve->orientation))
                    : std::nullopt;
  };
  const auto solution = [&] {
    const bool suits = room && room->type == type && room->shape() == x.shape() && room->is_plain();
    return suits ? room->flipped(solve->orientation) : plan.temporary(type, shape);
  };
  const auto given = [&](Flip flip) {
    const Flip effect = effective(flip, Rank::matrix, matrix->type);
    return as_type(emitter.emit_plain_array(matrix, type).flipped(effect), type, plan);
  };

  if (auto call = by_partitions(solve->factors(), solve->flip, new_array(type, shape), emitter)) {
    call->b = right_side();
    call->x = solution();
    plan.add({routine_of(how.method), in_parallel}, *call);
    return call->x->flipped(solve->orientation);
  }
  const bool is_small = (how.method == Method::cholesky || how.method == Method::lu) &&
                        has_own_factorisation(how.method, type, matrix.shape(), plan.planning) &&
                        has_few_right_sides(type, shape);
  const bool is_a_fit = how.method == Method::qr && !solve->flip.transposed && solve->b &&
                        is_tall(type, matrix.shape(), shape.cols, plan.planning);
  if ((!is_small && !is_a_fit) || !is_only_use(*solve, emitter)) {
    return std::nullopt;
  }
  const ArrayRef a = given(as_read_by(how.method, solve->flip));
  const std::optional<ArrayRef> b = right_side();
  if (is_a_fit) {
    return tall_least_squares(a, b.value(), plan).flipped(solve->orientation);
  }
  const SolveOnChip call{
      {}, {how.method, how.unless_definite, plan.planning.checks}, how.depth, a, b, solution()};
  plan.add({routine_of(how.method), "one kernel factorises a small matrix, tests it and solves"},
           call);
  return call.x.flipped(solve->orientation);
}

std::optional<ArrayRef> emit_pivots_of_band(Expr x, Emitter& emitter) {
  PlanData& plan = emitter.plan;
  const bool may_be_one =
      plan.planning.machine.is_gpu() && x.get<Factorisation>().scheme == StorageScheme::band;
  auto call = may_be_one ? by_partitions(x, {}, new_array(x->type, {0, 0}), emitter) : std::nullopt;
  if (!call) {
    return std::nullopt;
  }
  call->pivots = plan.temporary(x->type, {x.shape().rows, 1});
  plan.add({routine_of(call->check.method), in_parallel}, *call);
  return call->pivots;
}

}  // namespace lazuli::detail
