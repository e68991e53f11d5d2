// Sorts and selects with the standard library, a line to a thread.
#include <lazuli/codegen/cpu/interpreter.hpp>
#include <lazuli/codegen/cpu/parallel.hpp>
#include <lazuli/codegen/cpu/routines.hpp>

namespace lazuli::detail::cpu_backend {
namespace {

// A key and its position. No two are equal, which makes any sort of them stable.
using Entry = std::pair<Index, Index>;

template <class Key>
void sort_columns(const Sort& call, const Bindings& bindings) {
  const Shape shape = call.keys.shape();
  parallel_ranges(shape.cols, 16 * shape.size(), [&](Index first, Index last) {
    std::vector<Entry> entries;
    for (Index j = first; j < last; ++j) {
      const Key* keys = bindings.pointer<Key>(call.keys) + j * shape.rows;
      if (call.wanted == Sorted::values) {
        Key* sorted = bindings.pointer<Key>(call.to) + j * shape.rows;
        std::sort(sorted, std::copy_n(keys, shape.rows, sorted));
        continue;
      }
      entries.clear();
      for (Index i = 0; i < shape.rows; ++i) {
        entries.emplace_back(keys[i], i);
      }
      std::ranges::sort(entries);
      const Index kept = call.to.shape().rows;
      std::ranges::transform(std::span(entries).first(kept),
                             bindings.pointer<Index>(call.to) + j * kept, &Entry::second);
    }
  });
}

void write_bracket(const Select& call, std::span<Entry> line, Index* found) {
  const Index nan = call.bits == 32 ? Index{device::highest_word} : device::highest_key;
  const auto lower = line.begin() + call.rank;
  std::ranges::nth_element(line, lower);
  const bool has_nan = std::max_element(lower, line.end())->first == nan;
  const auto higher = lower + 1 == line.end() ? lower : std::min_element(lower + 1, line.end());
  found[0] = has_nan ? nan : lower->first;
  found[1] = has_nan ? nan : higher->first;
}

}  // namespace

void run(const Sort& call, const Bindings& bindings) {
  call.keys.type == ElementType::index ? sort_columns<Index>(call, bindings)
                                       : sort_columns<unsigned>(call, bindings);
}

void run(const Select& call, const Bindings& bindings) {
  const Shape shape = call.shape;
  const Index mask = call.bits == 32 ? Index{device::highest_word} : -1;
  parallel_ranges(shape.cols, 4 * shape.size(), [&](Index first, Index last) {
    const Blocks blocks({0, 0, {shape.rows, 1}}, {2048, 1});
    Interpreter keys(call.keys, bindings, blocks.full().size());
    std::vector<Entry> line(shape.rows);
    for (Index j = first; j < last; ++j) {
      for (Index k = 0; k < blocks.count(); ++k) {
        const Block block{blocks.at(k).top, j, blocks.at(k).shape};
        const auto* computed = keys.results_of<Index>(block);
        for (Index i = 0; i < block.shape.rows; ++i) {
          line[block.top + i] = {computed[i] & mask, block.top + i};
        }
      }
      if (call.wanted == Sorted::bracket) {
        write_bracket(call, line, bindings.pointer<Index>(call.found) + 2 * j);
        continue;
      }
      std::ranges::partial_sort(line, line.begin() + call.kept());
      for (Index i = 0; i < call.kept(); ++i) {
        bindings.pointer<Index>(call.positions)[call.positions.strided.offset(i, j)] =
            line[i].second;
      }
    }
  });
}

}  // namespace lazuli::detail::cpu_backend
