// Fills lines.cuh with the phases of a kernel.
#include <lazuli/codegen/skeletons/common/stage_printer.hpp>
#include <lazuli/codegen/skeletons/lines/phases.hpp>
#include <lazuli/codegen/skeletons/loop/traffic.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>

namespace lazuli::detail {
namespace {

class LineWriter {
 public:
  explicit LineWriter(const LineKernel& call)
      : call_(call),
        variant_(call.variant),
        phases_(call),
        stage_(variant_.layout == row_major ? call.body.transposed() : call.body),
        printer_(stage_, "", results_of_reductions()) {}

  Launch finish(const Machine& machine) && {
    const auto& [layout, teams, sharers, blocks, width, positions, lines, clusters, resident,
                 ahead] = variant_;
    const Index room_bytes = bytes_of_a_room();
    launch_.add("length", static_cast<int>(call_.shape.rows));
    launch_.add("count", call_.shape.cols);
    printer_.add_parameters(launch_);
    launch_.write("  using Lines = LinesOnChip<Running::",
                  layout == col_major ? "along_memory, " : "across_memory, ", teams, ", ", sharers,
                  ", ", blocks, ", ", width, ", ", positions, ", ", lines,
                  ">;\n  Lines lines(length, count, ", room_bytes, ");\n");
    if (call_.lines_of_a_member) {
      write_jumps(*call_.lines_of_a_member);
    }
    for_each_value(Scale::whole, [&](Value value) {
      launch_.write("  [[maybe_unused]]",
                    printer_.line(value, " ", printer_.element(value, "0, 0")));
    });
    for (std::size_t k = 0; k < call_.across.size(); ++k) {
      launch_.write("  Lines::PerPosition<", joint_state({&call_.across[k], 1}), "> across", k,
                    ";\n  Lines::clear(across", k, ");\n");
    }
    launch_.write(call_.across.empty() ? "" : "  do {\n");
    write_phases();
    launch_.write(call_.across.empty() ? "" : "  } while (lines.advance());\n");
    for (std::size_t k = 0; k < call_.across.size(); ++k) {
      launch_.add(type_name(call_.partials[k].type) + '*', text("partials", k),
                  {call_.partials[k].address});
      launch_.write("  lines.store_across(across", k, ", partials", k, ");\n");
    }
    return launch_.finish({.blocks = clusters * blocks,
                           .threads = static_cast<int>(variant_.threads()),
                           .shared_bytes = 2 * room_bytes,
                           .resident_blocks = static_cast<int>(resident),
                           .cluster_blocks = static_cast<int>(blocks)},
                          machine);
  }

 private:
  void write_jumps(Index lines_of_a_member) {
    launch_.add("lines_of_a_member", lines_of_a_member);
    launch_.write("  const Index member = lines.keep_to_a_member(lines_of_a_member);\n");
    for (const auto& [kind, arrays] :
         {std::pair{"input", &stage_.inputs}, {"output", &stage_.outputs}}) {
      for (std::size_t k = 0; k < arrays->size(); ++k) {
        if (const std::string name = printer_.name(kind, k); (*arrays)[k].jump != 0) {
          launch_.add(name + "_jump", (*arrays)[k].jump);
          launch_.write("  ", name, " = member_of(", name, ", member, ", name, "_jump);\n");
        }
      }
    }
  }

  [[nodiscard]] std::vector<Accumulator> accumulators_of(const Phases::Phase& phase) const {
    std::vector<Accumulator> own;
    own.reserve(phase.accumulators.size());
    for (const std::size_t k : phase.accumulators) {
      own.push_back(call_.accumulators[k]);
    }
    return own;
  }

  [[nodiscard]] std::vector<std::string> results_of_reductions() const {
    std::vector<std::string> all(call_.accumulators.size());
    for (std::size_t k = 0; k < phases_.all().size(); ++k) {
      const std::vector<std::size_t>& own = phases_.all()[k].accumulators;
      const std::vector<std::string> results = results_in(text("states", k, "[q]"), own.size());
      for (std::size_t n = 0; n < own.size(); ++n) {
        all[own[n]] = results[n];
      }
    }
    return all;
  }

  [[nodiscard]] Index bytes_of_a_room() const {
    Index state_bytes = 0;
    for (const Phases::Phase& phase : phases_.all()) {
      state_bytes = std::max(state_bytes, joint_state_bytes(accumulators_of(phase)));
    }
    return device::divide_up(variant_.states_in_a_room() * state_bytes, widest_access) *
           widest_access;
  }

  template <class Visit>
  void for_each_value(Scale scale, const Visit& visit) const {
    for (Value value = 0; value < stage_.program.size(); ++value) {
      if (phases_.scale_of(value) == scale) {
        visit(value);
      }
    }
  }

  [[nodiscard]] std::string type_of(Value value) const {
    return type_name(stage_.program[value].type);
  }
  [[nodiscard]] std::string input_of(Value value) const {
    return printer_.input(stage_.program[value].source);
  }

  // Every large array is on its way before any is needed, and before any is written.
  void write_loads() {
    std::string prefetches;
    for_each_value(Scale::element, [&](Value value) {
      if (phases_.is_kept(value) && phases_.is_large_load(value)) {
        launch_.write("  auto kept", value, " = lines.load(", input_of(value), ");\n");
        prefetches += text("  lines.prefetch(", input_of(value), ", ahead);\n");
      } else if (phases_.is_kept(value)) {
        launch_.write("  Lines::Elements<", type_of(value), "> kept", value, ";\n");
      } else if (stage_.program[value].kind == Instruction::Kind::load) {
        launch_.write("  [[maybe_unused]] Lines::RunOfPositions<", type_of(value), "> run", value,
                      ";\n");
      }
    });
    if (variant_.clusters_ahead > 0) {
      launch_.add("ahead", static_cast<int>(variant_.clusters_ahead));
      launch_.write(prefetches);
    }
  }

  void write_phases() {
    write_loads();
    for_each_value(Scale::line, [&](Value value) {
      launch_.write("  [[maybe_unused]] Lines::PerLine<", type_of(value), "> of_line", value,
                    ";\n");
    });
    for (std::size_t k = 0; k < phases_.all().size(); ++k) {
      write_work_on_lines(k);
      write_work_on_elements(k);
    }
    write_work_on_lines(phases_.all().size());
    for (std::size_t k = 0; k < stage_.outputs.size(); ++k) {
      if (const Value result = stage_.results[k]; is_of_lines(call_.body.outputs[k])) {
        launch_.write("  lines.for_each_line([&](int q) { lines.write_line(", printer_.output(k),
                      ", q, ", phases_.scale_of(result) == Scale::line ? "of_line" : "v", result,
                      phases_.scale_of(result) == Scale::line ? "[q]" : "", "); });\n");
      }
    }
  }

  void write_work_on_lines(std::size_t phase) {
    std::string body;
    bool has_work = false;
    for_each_value(Scale::line, [&](Value value) {
      if (phases_.earliest(value) < phase) {
        body += text("    [[maybe_unused]] const auto v", value, " = of_line", value, "[q];\n");
      } else if (phases_.earliest(value) == phase) {
        has_work = true;
        const bool loads = stage_.program[value].kind == Instruction::Kind::load;
        body += printer_.line(value, "    ",
                              loads ? text("lines.read_line(", input_of(value), ", q)") : "");
        body += text("    of_line", value, "[q] = v", value, ";\n");
      }
    });
    if (has_work) {
      launch_.write("  lines.for_each_line([&](int q) {\n", body, "  });\n");
    }
  }

  [[nodiscard]] std::string line_of(Value value, std::size_t phase) const {
    if (phases_.scale_of(value) == Scale::line) {
      return printer_.definition(value, "    ", text("of_line", value, "[q]"));
    }
    if (phases_.is_ready(value, phase)) {
      return printer_.definition(value, "    ", text("kept", value, "(p, q)"));
    }
    const Instruction& instruction = stage_.program[value];
    std::string loaded;
    if (instruction.kind == Instruction::Kind::load) {
      loaded = stage_.inputs[instruction.source].is_counter()
                   ? text("lines.read(", input_of(value), ", p, q)")
                   : text("lines.read_position(", input_of(value), ", run", value, ", p, q)");
    }
    const bool shares_operand = instruction.kind == Instruction::Kind::apply &&
                                phases_.scale_of(instruction.operands.back()) != Scale::element;
    return (shares_operand ? printer_.line_with_shared_operand(value, "    ")
                           : printer_.line(value, "    ", loaded)) +
           (phases_.is_kept(value) ? text("    kept", value, "(p, q) = v", value, ";\n") : "");
  }

  // A phase stores only at its end, so that no store holds up the loads of its vectors.
  void write_work_on_elements(std::size_t k) {
    const Phases::Phase& phase = phases_.all()[k];
    std::string body;
    for (const Value value : phase.values) {
      body += line_of(value, k);
    }
    for (const std::size_t own : phase.across) {
      body += text("    lines.add_across(across", own, ", p, q, ",
                   printer_.joint_term({&call_.across[own], 1}), ");\n");
    }
    std::string stores;
    for (const std::size_t own : phase.outputs) {
      launch_.write("  Lines::Elements<", type_of(stage_.results[own]), "> results", own, ";\n");
      body += text("    results", own, "(p, q) = v", stage_.results[own], ";\n");
      stores += text("  lines.store(", printer_.output(own), ", results", own, ");\n");
    }
    constexpr const char* of_an_element = "[&]([[maybe_unused]] int p, [[maybe_unused]] int q)";
    const std::vector<Accumulator> accumulators = accumulators_of(phase);
    if (accumulators.empty()) {
      return launch_.write("  lines.for_each_element(", of_an_element, " {\n", body, "  });\n",
                           stores);
    }
    launch_.write("  using State", k, " = ", joint_state(accumulators), ";\n  Lines::PerLine<State",
                  k, "> states", k, ";\n  lines.reduce(states", k, ", ", of_an_element, " -> State",
                  k, " {\n", body, "    return ", printer_.joint_term(accumulators), ";\n  });\n",
                  stores);
  }

  const LineKernel& call_;
  const LineVariant& variant_;
  Phases phases_;
  Stage stage_;  // with its first axis along memory
  StagePrinter printer_;
  LaunchBuilder launch_{"lines"};
};

}  // namespace

std::vector<Launch> launches_of(const LineKernel& call, const Machine& machine) {
  return {LineWriter(call).finish(machine)};
}

}  // namespace lazuli::detail
