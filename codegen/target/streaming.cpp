// The times here were fitted to about 70 products on an H200. They err on the long side, so a
// product that would gain little is stored.
#include <lazuli/codegen/target/streaming.hpp>

#include <lazuli/codegen/graph/facts.hpp>
#include <lazuli/codegen/steps/shared/indexing.cuh>

#include <cmath>
#include <set>

namespace lazuli::detail {
namespace {

using device::divide_up;
using Sink = Streaming::Sink;

constexpr double cycles_per_micro = 1700;

// A thread loads all that the formula needs of a tile before it multiplies.
Index registers_for(const StreamedProduct& call, const streamed::Form& form) {
  const bool is_float = form.pieces > 1;
  Index for_each_column =
      (is_float && form.steps > 1 ? 4 : 2) + (form.pairing == device::Pairing::distance ? 1 : 0);
  for (const ArrayRef& input : call.terms.inputs) {
    const Shape varying = input.distinct_shape();
    if (!input.is_counter() && varying.cols > 1) {
      for_each_column += (varying.rows > 1 ? 2 : 1) * divide_up(size_of(input.type), 4);
    }
  }
  const Index of_best = call.streaming.sink == Sink::best ? 2 * call.target.shape().cols : 0;
  return for_each_column * form.cols / 4 + (is_float ? form.width : form.width / 2) + of_best;
}

streamed::Form form_with(int cols, ElementType type, Index depth, Index width) {
  const Index steps = divide_up(depth, streamed::step_terms);
  return {device::Pairing::product, is_half(type) ? 1 : matmul::bfloat16_pieces,
          static_cast<int>(is_half(type) ? steps + steps % 2 : steps), cols,
          static_cast<int>(divide_up(width, 64) * 64)};
}

streamed::Form form_for(const StreamedProduct& call) {
  streamed::Form form = form_with(128, call.streaming.factor_type, call.depth(), call.width());
  const bool is_float = form.pieces > 1;
  if (call.streaming.pairing != Function::multiply) {
    form.pairing = device::Pairing::distance;
  }
  const bool is_tight = registers_for(call, form) > 192 || form.stages() < 4;
  if (is_tight || call.shape.cols <= 64 || (is_float && call.second)) {
    form.cols = 64;
  }
  // The ring has to hold a whole turn, or the warpgroups would wait for each other for ever.
  // The next turn needs room too, so that it arrives meanwhile.
  const int turn =
      (form.steps + (call.second ? form.cols / streamed::step_terms : 0)) / form.steps_in_a_stage();
  if (form.stages() >= 2 * turn && !(is_float && call.second)) {
    form.sharing = streamed::Sharing::in_turns;
  }
  return form;
}

// What a sink spends on each term, in the slots in which a multiprocessor issues instructions.
double slots_of_sink(const StreamedProduct& call) {
  const double cutting = call.form.pieces > 1 ? 10 : 1;
  switch (call.streaming.sink) {
    case Sink::reducers:
      return 8 * static_cast<double>(call.streaming.reducers.size());
    case Sink::best:
      return 6;
    case Sink::product:
      return cutting;
    case Sink::product_of_softmax:
      break;
  }
  return 8 + cutting;
}

// The two warpgroups of a block overlap the tensor cores with the formula only in part.
double cycles_for_a_tile(const StreamedProduct& call) {
  const streamed::Form& form = call.form;
  const double products = form.pieces > 1 ? 6 : 1;
  const double multiplying = products * (form.steps * streamed::step_terms + form.width) / 16;
  const double checking = form.pieces > 1 || form.pairing == device::Pairing::distance ? 4 : 0;
  const double slots = 3 * static_cast<double>(call.terms.flops()) + checking + slots_of_sink(call);
  return 300 + form.cols * (multiplying * (form.stages() < 4 ? 2 : 1) + slots);
}

// Roughly, in additions.
int code_size_of(Expr x) {
  using enum Function;
  constexpr std::array middling{divide, sqrt,  exp,  exp2,    expm1, log, log2,
                                log10,  log1p, tanh, sigmoid, gelu,  erf};
  constexpr std::array lengthy{sin,   cos, tan,   sinh,  cosh,  pow,  cbrt,  asin, acos,      atan,
                               atan2, arg, asinh, acosh, atanh, erfc, hypot, fmod, remainder, mod};
  const auto is_among = [&](const auto& functions) {
    return std::ranges::any_of(functions, [&](Function function) { return x.is(function); });
  };
  if (simple_exponent_of(x)) {
    return 6;
  }
  if (x.is(lgamma) || x.is(tgamma) || x.is(polygamma)) {
    return 100;
  }
  const bool is_normal = x.is(Operation::generate) && x.get<Generator>() == Generator::normal;
  if (is_among(lengthy) || is_normal || x.is(Operation::call) || x.is(Operation::search) ||
      x.is(Operation::tap_sum)) {
    return 40;
  }
  return is_among(middling) || x.is(Role::formula) ? 6 : 1;
}

// Lists take most of their terms from the first tiles.
double micros_to_fill_lists(const StreamedProduct& call, double tiles) {
  const double kept = static_cast<double>(call.target.shape().cols) / 2;
  const double insertions = kept * (2 + 1.5 * std::log(tiles)) + std::min(tiles, 100 * kept);
  return call.streaming.sink == Sink::best ? insertions * (400 + 50 * kept) / cycles_per_micro : 0;
}

void choose_slices(StreamedProduct& call, const Machine& machine) {
  const Index most_shares = 4 * machine.multiprocessors;
  call.slices = 1;
  std::pair<double, Index> best{micros_of(call, machine), 1};
  for (call.slices = 2; call.slices <= call.tiles() && call.slices * call.places() <= most_shares;
       ++call.slices) {
    best = std::min(best, {micros_of(call, machine), call.slices});
  }
  call.slices = best.second;
}

}  // namespace

bool can_stream(ElementType type, Index depth, Index width) {
  return (is_half(type) || type == ElementType::float32) && depth > 1 && depth <= 512 &&
         width <= 128 && form_with(64, type, depth, width).stages() >= streamed::fewest_stages;
}

bool is_short_enough_to_stream(Expr formula) {
  int size = 0;
  std::set<Expr> seen;
  for (std::vector pending{formula}; !pending.empty();) {
    const Expr x = pending.back();
    pending.pop_back();
    if (is_formula(x) && x.rank() != Rank::scalar && !x->facts.ends_in_reduction &&
        seen.insert(x).second) {
      size += code_size_of(x);
      pending.insert(pending.end(), x->children.begin(), x->children.end());
    }
  }
  return size < 80;
}

void tune(StreamedProduct& call, const Machine& machine) {
  call.form = form_for(call);
  choose_slices(call, machine);
  // A small workspace is not worth more launches.
  constexpr Index least_workspace = 32 << 20;
  const Index workspace = call.offsets().end;
  const Index unstored = call.shape.size() * size_of(call.streaming.factor_type);
  StreamedProduct in_rounds = call;
  for (in_rounds.rounds = std::min(
           {divide_up(25 * workspace, unstored), workspace / least_workspace, call.shape.count});
       in_rounds.rounds > 1; in_rounds.rounds /= 2) {
    choose_slices(in_rounds, machine);
    if (micros_of(in_rounds, machine) < 1.05 * micros_of(call, machine)) {
      call = in_rounds;
      return;
    }
  }
}

double micros_of(const StreamedProduct& call, const Machine& machine) {
  const auto waves =
      static_cast<double>(divide_up(call.places() * call.slices, machine.multiprocessors / 2));
  const auto tiles = static_cast<double>(divide_up(call.tiles(), call.slices));
  const double holding = 1.5 + 0.4 * call.form.steps + 0.01 * call.form.width;
  const double merging = static_cast<double>(call.slices - 1) * (0.4 + 0.01 * call.form.width);
  const double cutting = 2 * static_cast<double>(call.offsets().end) / machine.bytes_per_micro;
  const double computing = waves * (holding + micros_to_fill_lists(call, tiles) +
                                    tiles * cycles_for_a_tile(call) / cycles_per_micro) +
                           merging;
  return static_cast<double>(call.rounds) * (2 * machine.launch_micros + cutting + computing);
}

}  // namespace lazuli::detail
