// Each turn of an unrolled loop asks the same questions, of other nodes. This answers them once.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>
#include <lazuli/codegen/target/costs.hpp>

namespace lazuli::detail {

// It only ranks candidates, so mistaking one graph for another could cost time but no right answer.
class Estimates {
 public:
  // What estimate() gives, or gave for a graph of the same form with the same values marked.
  // Nothing, for a candidate that is past one of the limits.
  std::optional<Estimate> of(const Graph& graph, const std::set<Expr>& marked,
                             const std::function<Estimate()>& estimate);

 private:
  using Form = std::vector<Index>;

  Form form_of(const Graph& graph, const std::set<Expr>& marked);
  void describe_parameter(Expr x, const Graph& graph, Form& form);

  std::vector<Parameter> parameters_;
  std::map<Form, std::optional<Estimate>> known_;
};

}  // namespace lazuli::detail
