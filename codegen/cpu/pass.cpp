// Interprets an element program over blocks small enough to stay in cache.
#include <lazuli/codegen/cpu/operations.hpp>
#include <lazuli/codegen/cpu/parallel.hpp>
#include <lazuli/codegen/cpu/routines.hpp>
#include <lazuli/codegen/kernels/device/indexing.cuh>

#include <algorithm>
#include <vector>

namespace lazuli::detail::cpu_backend {
namespace {

using device::divide_up;
using device::PackedLower;
using device::PackedUpper;

constexpr Index block_size = 1024;

struct Block {
  Index top;
  Index left;
  Shape shape;
};

// An array of the pass, at its address for this run.
class Array {
 public:
  Array(const PassArray& array, KernelArray kind, Index order, const Bindings& bindings)
      : data_(bindings.pointer<std::byte>(array.address)),
        strided_{{}, array.row_stride, array.col_stride},
        kind_(kind),
        order_(order) {}

  // Where the block is, if it is one run of memory.
  [[nodiscard]] void* in_place(const Block& block) const {
    const bool is_one_run = kind_.accessor == Accessor::contiguous &&
                            (block.shape.cols == 1 || strided_.col_stride == block.shape.rows);
    return is_one_run ? data_ + strided_.offset(block.top, block.left) * size_of(kind_.type)
                      : nullptr;
  }

  void gather(const Block& block, void* buffer) const {
    visit(block, buffer, [](auto& buffered, auto& stored, bool /*held*/) { buffered = stored; });
  }

  void scatter(const Block& block, void* buffer) const {
    visit(block, buffer, [](auto& buffered, auto& stored, bool held) {
      if (held) {
        stored = buffered;
      }
    });
  }

 private:
  template <class Move>
  void visit(const Block& block, void* buffer, const Move& move) const {
    with_element_type(kind_.type, [&]<class T>(T /*zero*/) {
      T* stored = reinterpret_cast<T*>(data_);
      T* buffered = static_cast<T*>(buffer);
      const auto walk = [&](const auto& offset, const auto& holds) {
        for (Index j = block.left; j < block.left + block.shape.cols; ++j) {
          for (Index i = block.top; i < block.top + block.shape.rows; ++i) {
            move(*buffered++, stored[offset(i, j)], holds(i, j));
          }
        }
      };
      const auto walk_packed = [&]<class Packing>(Packing /*tag*/) {
        walk(
            [&](Index i, Index j) {
              return device::symmetric_offset<Packing>(order_, i, j) * strided_.row_stride;
            },
            Packing::holds);
      };
      if (kind_.accessor == Accessor::packed_upper) {
        walk_packed(PackedUpper{});
      } else if (kind_.accessor == Accessor::packed_lower) {
        walk_packed(PackedLower{});
      } else {
        walk([&](Index i, Index j) { return strided_.offset(i, j); },
             [](Index /*i*/, Index /*j*/) { return true; });
      }
    });
  }

  std::byte* data_;
  Strided strided_;
  KernelArray kind_;
  Index order_;
};

// One thread's registers: a block of elements for each instruction.
class Interpreter {
 public:
  Interpreter(const Pass& pass, const Bindings& bindings, Index capacity)
      : pass_(pass),
        program_(pass.kernel.program),
        bindings_(bindings),
        capacity_(static_cast<std::size_t>(capacity)),
        buffers_(program_.size() * capacity_),
        values_(program_.size()) {
    for (std::size_t k = 0; k < program_.size(); ++k) {
      values_[k] = buffer(k);
      if (program_[k].kind == Instruction::Kind::number) {
        with_element_type(program_[k].type, [&]<class T>(T /*zero*/) {
          const T number = bindings.value<T>(pass.numbers[program_[k].operands[0]]);
          std::fill_n(static_cast<T*>(buffer(k)), capacity, number);
        });
      }
    }
  }

  void run(const Block& block) {
    const Array output(pass_.output, pass_.kernel.output, pass_.shape.rows, bindings_);
    void* const in_place = output.in_place(block);
    for (std::size_t k = 0; k < program_.size(); ++k) {
      const bool is_last = k + 1 == program_.size();
      compute(k, block, is_last && in_place != nullptr ? in_place : buffer(k));
    }
    if (values_.back() != in_place) {
      output.scatter(block, values_.back());
    }
  }

 private:
  void* buffer(std::size_t k) { return &buffers_[k * capacity_]; }

  void compute(std::size_t k, const Block& block, void* room) {
    const Instruction& instruction = program_[k];
    const auto [a, b] = instruction.operands;
    if (instruction.kind == Instruction::Kind::load) {
      const Array input(pass_.inputs[a], pass_.kernel.inputs[a], pass_.shape.rows, bindings_);
      values_[k] = input.in_place(block);
      if (values_[k] == nullptr) {
        input.gather(block, room);
        values_[k] = room;
      }
    } else if (instruction.kind != Instruction::Kind::number) {
      operation_for(instruction, program_)(room, values_[a], values_[b], block.shape.size());
      values_[k] = room;
    }
  }

  const Pass& pass_;
  const Program& program_;
  const Bindings& bindings_;
  std::size_t capacity_;
  std::vector<Number> buffers_;  // of the widest element
  std::vector<void*> values_;
};

Shape block_shape(const Pass& pass) {
  // Squares keep both grains in cache when the layouts are mixed.
  const bool is_mixed = std::holds_alternative<TileSkeleton>(pass.kernel.skeleton);
  const Index rows = std::min(pass.shape.rows, is_mixed ? 32 : block_size);
  return {rows, std::min(pass.shape.cols, block_size / rows)};
}

}  // namespace

void run(const Pass& call, const Bindings& bindings) {
  const Shape whole = call.shape;
  const Shape full = block_shape(call);
  const Index down = divide_up(whole.rows, full.rows);
  const auto run_blocks = [&](Index first, Index last) {
    Interpreter interpreter(call, bindings, full.size());
    for (Index k = first; k < last; ++k) {
      const Index top = k % down * full.rows;
      const Index left = k / down * full.cols;
      interpreter.run(
          {top,
           left,
           {std::min(full.rows, whole.rows - top), std::min(full.cols, whole.cols - left)}});
    }
  };
  parallel_ranges(down * divide_up(whole.cols, full.cols), whole.size(), run_blocks);
}

}  // namespace lazuli::detail::cpu_backend
