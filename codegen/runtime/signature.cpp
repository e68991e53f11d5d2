#include <lazuli/codegen/runtime/plan_cache.hpp>

#include <lazuli/core/sparse/split.hpp>

namespace lazuli::detail {
namespace {

class SignatureWriter {
 public:
  SignatureWriter(Job job, Signature& signature) : job_(job), signature_(signature) {}

  void write(const Planning& planning) {
    constexpr std::size_t most_facts_of_a_slot = 19;
    std::size_t most_facts = 0;
    for (const Assignment& assignment : job_) {
      const Formula& formula = assignment.formula;
      most_facts += (formula.arguments.size() + 2) * (most_facts_of_a_slot + job_.size()) +
                    formula.tree.nodes.size();
    }
    signature_.resize(most_facts);
    next_ = signature_.data();
    add(planning.kernels, planning.order, planning.checks, planning.timing, planning.precision,
        planning.room, job_.size());
    for (const auto& [destination, formula, lifetime, forwarding] : job_) {
      add(reinterpret_cast<std::intptr_t>(formula.tree.nodes.data()), destination->device().index(),
          destination->type(), lifetime, forwarding);
      add_layout(*destination);
      add_formula(formula);
    }
    if (needs_signs_) {
      for_each_argument<Number>(job_, [&](Slot /*slot*/, Number number) {
        add(is_positive(number), is_negative(number));
      });
    }
    signature_.resize(static_cast<std::size_t>(next_ - signature_.data()));
  }

 private:
  void add(auto... facts) { ((*next_++ = static_cast<Index>(facts)), ...); }

  void add_layout(const Region& region) {
    const Strided& strided = region.strided();
    add(strided.shape.rows, strided.shape.cols, strided.shape.count, strided.row_stride,
        strided.col_stride, strided.batch_stride, alignment_of(region));
    if (const Region::Split* split = region.split()) {
      add(-1, reinterpret_cast<std::intptr_t>(split->runs.group), split->runs.dealt,
          split->runs.top, split->runs.step, split->runs.grain, split->dealt,
          split->is_upside_down);
    }
    for (const Assignment& assignment : job_) {
      add(overlap_of(region, *assignment.destination));
    }
  }

  void add_formula(const Formula& formula) {
    const auto nodes = formula.tree.nodes;
    for (NodeId id = 0; id < nodes.size(); ++id) {
      needs_signs_ = needs_signs_ || nodes[id].operation == Operation::inverse;
      if (nodes[id].is(Function::pow)) {
        add(2 * simple_exponent(nodes[nodes[id].child[1]], formula).value_or(0));
      } else if (const auto coefficient = formula.tree.coefficient_of(id);
                 coefficient && nodes[*coefficient].operation == Operation::number) {
        add(weight_of(nodes[*coefficient], formula));
      } else if (nodes[id].operation == Operation::number) {
        add(bits_of(nodes[id], formula));
      } else if (nodes[id].operation == Operation::gradient) {
        add_weights(formula);
        add_places_in(*std::get<const Region*>(formula.arguments[nodes[nodes[id].child[0]].slot]),
                      formula);
      }
    }
    for (const Argument& argument : formula.arguments) {
      std::visit([this](const auto& content) { this->add_argument(content); }, argument);
    }
  }

  // A gradient makes inverses and coefficients of its own, from any number of the formula.
  void add_weights(const Formula& formula) {
    needs_signs_ = true;
    make_room_for(formula.tree.nodes.size());
    for (const TreeNode& node : formula.tree.nodes) {
      if (node.operation == Operation::number) {
        add(weight_of(node, formula));
      }
    }
  }

  void make_room_for(std::size_t more_facts) {
    const auto written = next_ - signature_.data();
    signature_.resize(signature_.size() + more_facts);
    next_ = signature_.data() + written;
  }

  // A gradient depends on where each operand lies in its variable.
  void add_places_in(const Region& variable, const Formula& formula) {
    make_room_for(2 * formula.arguments.size());
    for (const Argument& argument : formula.arguments) {
      if (const auto* operand = std::get_if<const Region*>(&argument)) {
        const bool overlaps = overlap_of(**operand, variable) != Overlap::none;
        add(overlaps, overlaps ? (*operand)->address() - variable.address() : 0);
      }
    }
  }

  void add_argument(const Region* region) {
    add_layout(*region);
    const Slot first = first_slot_like(job_, *region);
    add(first.assignment, first.index, region->is_known_zero());
  }
  void add_argument(const Window* window) {
    const auto& [shape, top, left, row_step, col_step, shear] = *window;
    add(shape.rows, shape.cols, top, left, row_step, col_step, shear);
  }
  void add_argument(const Shape* shape) { add(shape->rows, shape->cols, shape->count); }
  void add_argument(Number number) {
    const Slot first = first_slot_like(job_, number);
    add(number == 0.0, first.assignment, first.index);
  }
  void add_argument(const BandShape* form) {
    add(form->shape.rows, form->half.triangle, form->half.diag, form->below, form->above);
  }
  void add_argument(const SparseOperand* sparse) {
    const auto& [shape, nonzeros, longest_row, longest_col, is_stencil] =
        sparse->matrix->sparsity();
    const Slot first = first_slot_like(job_, *sparse);
    const SplitSparse* split = sparse->matrix->split();
    needs_signs_ = true;
    add(shape.rows, shape.cols, nonzeros, longest_row, longest_col, is_stencil, first.assignment,
        first.index, split != nullptr ? split->serial : 0);
  }
  void add_argument(const Signals* signals) {
    add_argument(&signals->shape);
    add(signals->axes);
  }
  void add_argument(const Remap* remap) {
    add_argument(&remap->shape);
    for (const auto& [offset, edge, repeats] : {remap->down, remap->across}) {
      add(offset, edge, repeats);
    }
  }
  void add_argument(const Picking* picking) {
    const auto& [shape, dimension, indices, combine, is_transposed] = *picking;
    add_argument(&shape);
    add(dimension, indices, combine, is_transposed);
  }
  void add_argument(const Sorting* sorting) {
    const auto& [shape, lines, wanted, direction, rank] = *sorting;
    add_argument(&shape);
    add(lines, wanted, direction, rank);
  }
  void add_argument(Triangle triangle) { add(triangle); }
  void add_argument(ReduceTo reduce_to) { add(reduce_to); }

  Job job_;
  Signature& signature_;
  Index* next_ = nullptr;
  bool needs_signs_ = false;
};

}  // namespace

void write_signature(Job job, const Planning& planning, Signature& signature) {
  SignatureWriter(job, signature).write(planning);
}

}  // namespace lazuli::detail
