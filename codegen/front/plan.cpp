#include <lazuli/codegen/front/plan.hpp>

#include <lazuli/codegen/front/routine.hpp>
#include <lazuli/core/text.hpp>

#include <array>
#include <iomanip>
#include <map>
#include <numeric>
#include <ostream>
#include <set>
#include <utility>

namespace lazuli {
namespace {

using detail::text;

#define LAZULI_NAME(name) #name,
constexpr std::array routine_names{LAZULI_ROUTINES(LAZULI_NAME)};
constexpr std::array rewrite_names{LAZULI_REWRITES(LAZULI_NAME)};
#undef LAZULI_NAME

std::string with_shape(const Step::Array& array) {
  return text(array.name, ' ', detail::Shape{array.rows, array.cols, array.count});
}

std::string listed(const std::vector<Step::Array>& arrays) {
  std::string list;
  for (const Step::Array& array : arrays) {
    list += (list.empty() ? "" : ", ") + with_shape(array);
  }
  return list;
}

Index total(const std::vector<Step>& steps, Index Step::* cost) {
  return std::accumulate(steps.begin(), steps.end(), Index{0},
                         [&](Index sum, const Step& step) { return sum + step.*cost; });
}

std::string table_row(const auto& number, const auto& routine, const auto& provider,
                      const auto& flops, const auto& bytes, const std::string& arrays) {
  return text(std::left, std::setw(6), number, std::setw(10), routine, std::setw(20), provider,
              std::right, std::setw(15), flops, std::setw(13), bytes, "  ", arrays, '\n');
}

}  // namespace

Plan::Plan(std::vector<Step> steps, std::vector<Rewrite> rewrites, Index flops_as_written,
           Index temporary_bytes, std::string source)
    : steps_(std::move(steps)),
      rewrites_(std::move(rewrites)),
      flops_as_written_(flops_as_written),
      temporary_bytes_(temporary_bytes),
      source_(std::move(source)) {}

Index Plan::flops() const { return total(steps_, &Step::flops); }

Index Plan::bytes() const { return total(steps_, &Step::bytes); }

std::string Plan::graphviz() const {
  std::string graph = "digraph plan {\n  node [shape=box];\n";
  std::map<std::string, std::string> last_writer;
  int number = 0;
  for (const Step& step : steps_) {
    const std::string node = text("step", ++number);
    graph += text("  ", node, " [label=\"", step.routine, "\\n", step.provider, "\\n",
                  listed(step.outputs), "\"];\n");
    std::set<std::string> sources;
    for (const Step::Array& input : step.inputs) {
      if (last_writer.try_emplace(input.name, input.name).second) {
        graph += text("  ", input.name, " [shape=ellipse, label=\"", with_shape(input), "\"];\n");
      }
      sources.insert(last_writer[input.name]);
    }
    for (const Step::Array& output : step.outputs) {
      if (last_writer.contains(output.name)) {
        sources.insert(last_writer[output.name]);
      }
      last_writer[output.name] = node;
    }
    for (const std::string& source : sources) {
      graph += text("  ", source, " -> ", node, ";\n");
    }
  }
  return graph + "}\n";
}

std::ostream& operator<<(std::ostream& out, Rewrite::Kind kind) {
  return out << rewrite_names.at(static_cast<std::size_t>(kind));
}

std::ostream& operator<<(std::ostream& out, const Plan& plan) {
  out << table_row("step", "routine", "runs as", "flops", "bytes", "arrays");
  std::string notes;
  int number = 0;
  for (const Step& step : plan.steps()) {
    const std::string arrays =
        listed(step.outputs) + (step.inputs.empty() ? "" : " <- " + listed(step.inputs));
    out << table_row(++number, step.routine, step.provider, step.flops, step.bytes, arrays);
    if (!step.reason.empty()) {
      notes += text("step ", number, " is generated: ", step.reason, '\n');
    }
  }
  for (const Rewrite& rewrite : plan.rewrites()) {
    notes += text(rewrite.kind, ": ", rewrite.detail, '\n');
  }
  return out << table_row("total", "", "", plan.flops(), plan.bytes(),
                          text(plan.temporary_bytes(), " bytes of temporaries"))
             << text(std::left, std::setw(36), "as written", std::right, std::setw(15),
                     plan.flops_as_written(), '\n')
             << notes;
}

const char* detail::name_of(Routine routine) {
  return routine_names.at(static_cast<std::size_t>(routine));
}

std::ostream& operator<<(std::ostream& out, Routine routine) {
  return out << detail::name_of(routine);
}

}  // namespace lazuli
