// Fills the two kernels of a streamed product.
#include <lazuli/codegen/skeletons/loop/traffic.hpp>
#include <lazuli/codegen/skeletons/matmul/holes.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>
#include <lazuli/codegen/steps/stage_builder.hpp>

namespace lazuli::detail {
namespace {

using Sink = Streaming::Sink;

constexpr Index sink_threads = Index{2} * streamed::pair_rows;

struct PrintedSink {
  std::string type;
  Index bytes;  // at least its size
  std::string ending;
};

class StreamedLaunches {
 public:
  StreamedLaunches(const StreamedProduct& call, Index first_member, std::string_view kernel)
      : call_(call), launch_(kernel) {
    const auto [pairing, pieces, steps, cols, width, sharing] = call.form;
    const auto at = [&](Index offset) {
      return Address{call.workspace.home, call.workspace.slot, offset};
    };
    const std::string form = text(
        "streamed::Form{Pairing::",
        pairing == device::Pairing::product ? "product, " : "distance, ", pieces, ", ", steps, ", ",
        cols, ", ", width,
        ", streamed::Sharing::", sharing == streamed::Sharing::freely ? "freely}" : "in_turns}");
    launch_.add("streamed::Extent", "extent",
                {call.shape.rows, call.shape.cols, first_member, call.shape.count, call.depth(),
                 call.width()});
    launch_.add(
        text("streamed::Streams<", form, '>'), "streams",
        {at(0), at(call.offsets().norms), at(call.offsets().second), static_cast<int>(call.tiles()),
         static_cast<int>(call.right_members()), static_cast<int>(call.second_members())});
    launch_.write("  constexpr auto form = ", form, ";\n  using Piece = ",
                  type_name(pieces > 1 ? ElementType::bfloat16 : call.streaming.factor_type),
                  ";\n");
  }

  Launch cutting(const Machine& machine) {
    write_factor("right", centred(call_.right));
    if (call_.second) {
      write_factor("second", call_.second->elements);
    }
    launch_.write("  streamed::cut_streams<form, Piece>(extent, streams, right, ",
                  call_.second ? "second" : "nullptr", ");\n");
    return launch_.finish(
        {.blocks = call_.tiles() * (call_.right_members() + call_.second_members()),
         .threads = 256},
        machine);
  }

  Launch streaming(const Machine& machine) {
    write_factor("left", call_.left.elements);
    write_factor("right", call_.right.elements);
    if (call_.centre) {
      write_factor("centred_left", centred(call_.left));
    }
    launch_.add("rows", call_.shape.rows);  // the order of a packed array
    write_for_a_member("terms", unrolled(call_.terms, "terms", "float"), launch_);
    write_mask();
    const PrintedSink sink = call_.second ? second_product() : row_states();
    write_for_a_member("ending", sink.ending, launch_);
    launch_.add("streamed::Slices", "slices",
                {ScratchArea{ScratchArea::Kind::partial_sums},
                 ScratchArea{ScratchArea::Kind::counters}, static_cast<int>(call_.slices)});
    launch_.write("  streamed::stream_product<form, Piece, ", sink.type, ", ", sink.bytes,
                  ">(\n      extent, streams, slices, streamed::holes(left, right, ",
                  call_.centre ? "centred_left" : "left", ", terms, ending), mask);\n");
    const streamed::Form& form = call_.form;
    const Index shares = call_.places() * call_.slices;
    // Pairs of blocks stay for share after share, unless those are long and differ in cost. Then
    // the hardware deals them out better.
    const bool are_dealt = call_.mask && call_.tiles() >= 48 * call_.slices;
    const bool is_sliced = call_.slices > 1;
    return launch_.finish(
        {.blocks = 2 * (are_dealt ? shares : std::min(shares, machine.multiprocessors / 2)),
         .threads = 3 * 128,
         .shared_bytes =
             form.held_bytes() + form.stages() * form.stage_bytes() + streamed::barrier_bytes,
         .resident_blocks = 1,
         .partial_bytes = is_sliced ? shares * sink_threads * sink.bytes : 0,
         .counter_bytes = is_sliced ? 4 * call_.places() * Index{sizeof(unsigned)} : 0,
         .cluster_blocks = 2},
        machine);
  }

 private:
  [[nodiscard]] Stage centred(const StreamedProduct::Factor& points) const {
    if (!call_.centre) {
      return points.elements;
    }
    StageBuilder builder(points.shape, points.elements);
    const Value element =
        builder.apply(Function::subtract, call_.centre->type,
                      {points.elements.results.front(), builder.load(*call_.centre)});
    Stage stage = builder.stage();
    stage.results = {element};
    return stage;
  }

  void write_factor(const std::string& name, const Stage& elements) {
    write_for_a_member(name, HolePrinter(elements, name, 8, Reads::often, launch_).formula(),
                       launch_);
  }

  std::string unrolled(const Stage& stage, const std::string& name, const std::string& sum = {}) {
    return HolePrinter(stage, name, 1, Reads::by_fragments, launch_).formula(sum);
  }

  void write_mask() {
    if (!call_.mask) {
      return launch_.write("  const streamed::NoMask mask;\n");
    }
    const std::string shows = unrolled(call_.mask->shows, "shows");
    const std::string hidden = unrolled(call_.mask->hidden, "hidden");
    launch_.write("  const auto mask = streamed::mask(", shows, ",\n    ", hidden, ".at(0, 0));\n");
  }

  void write_output(const ArrayRef& array, Index width) {
    const Stage stage{
        .program = {}, .inputs = {}, .numbers = {}, .outputs = {array}, .results = {}};
    write_for_a_member(
        "output", HolePrinter(stage, "result", width, Reads::often, launch_).output(), launch_);
  }

  PrintedSink second_product() {
    launch_.include("second_product");
    write_factor("second", call_.second.value().elements);
    write_output(call_.target.transposed(), 2);
    return {text("streamed::SecondProduct<form, Piece, streamed::Weights::",
                 call_.streaming.sink == Sink::product ? "as_they_are>" : "softmax>"),
            (call_.form.width / 2 + 4) * Index{sizeof(float)},
            "streamed::product_ending(\n        streamed::factor_of(second(member), extent.cols, "
            "extent.width), output(member))"};
  }

  PrintedSink row_states() {
    launch_.include("row_states");
    write_output(call_.target, 1);
    const auto store = [&](Index column, const std::string& value) {
      return text("      output(member)(i, ", column, ") = Convert<", type_name(call_.target.type),
                  ">::from(", value, ");\n");
    };
    std::string state;
    std::string stores;
    Index bytes = 0;
    if (call_.streaming.sink == Sink::best) {
      launch_.include("best_terms");
      const Index kept = call_.target.shape().cols / 2;
      state = text("streamed::Best<", kept,
                   ", End::", call_.streaming.direction == ascending ? "lowest>" : "highest>");
      for (Index k = 0; k < kept; ++k) {
        stores += store(k, text("state.position(", k, ')')) +
                  store(kept + k, text("state.value(", k, ')'));
      }
      bytes = kept * Index{sizeof(Index)};
    } else {
      std::vector<Accumulator> accumulators;
      for (const Reducer reducer : call_.streaming.reducers) {
        const ElementType type = call_.terms.result_type();
        const bool adds =
            (reducer == Reducer::sum || reducer == Reducer::norm) && !is_integer(type);
        accumulators.push_back({reducer, adds ? ElementType::float64 : type, {}});
      }
      state = joint_state(accumulators);
      const std::vector<std::string> results = results_in("state", accumulators.size());
      for (std::size_t k = 0; k < results.size(); ++k) {
        stores += store(static_cast<Index>(k), results[k]);
      }
      bytes = joint_state_bytes(accumulators);
    }
    return {text("streamed::RowStates<form, ", state, '>'), 2 * bytes,
            text("[=](Index i, const ", state, "& state) {\n", stores, "    }")};
  }

  const StreamedProduct& call_;
  LaunchBuilder launch_;
};

}  // namespace

std::vector<Launch> launches_of(const StreamedProduct& call, const Machine& machine) {
  std::vector<Launch> launches;
  for (Index first = 0; first < call.shape.count; first += call.members()) {
    StreamedProduct round = call;
    round.shape.count = std::min(call.members(), call.shape.count - first);
    round.rounds = 1;
    launches.push_back(StreamedLaunches(round, first, "streams").cutting(machine));
    launches.push_back(StreamedLaunches(round, first, "streamed").streaming(machine));
  }
  return launches;
}

}  // namespace lazuli::detail
