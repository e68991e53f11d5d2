// Each thread scatters some columns, row by row.
#include <lazuli/codegen/cpu/interpreter.hpp>
#include <lazuli/codegen/cpu/parallel.hpp>
#include <lazuli/codegen/cpu/routines.hpp>

#include <unordered_map>

namespace lazuli::detail::cpu_backend {
namespace {

class Scatterer {
 public:
  Scatterer(const Scatter& call, const Bindings& bindings) : call_(call), bindings_(bindings) {
    const Blocks blocks({0, 0, {call.shape.rows, 1}}, {block_size, 1});
    Interpreter labels(call.labels, bindings, blocks.full().size());
    for (Index k = 0; k < blocks.count(); ++k) {
      const Block block = blocks.at(k);
      for (const Index label : std::span(labels.results_of<Index>(block), block.shape.rows)) {
        places_.push_back(0 <= label && label < call.bins ? label : left_out);
      }
    }
  }

  template <class E>
  void overwrite() const {
    using T = Computed<TypeOf<computed_type(element_type_of<E>)>>;
    for_bands([&](Interpreter& terms, Index band) {
      visit<T>(terms, band, [&](Index label, Index j, T term) {
        element<E>(label, j) = static_cast<Computed<E>>(term);
      });
    });
  }

  // The sums are kept in double precision, and only for the labels that occur.
  template <class E, class T, class Wide>
  void add() {
    const std::vector<Index> labels = number_the_labels();
    const Index breadth = blocks_.full().cols;
    for_bands([&](Interpreter& terms, Index band) {
      std::vector<Wide> sums(labels.size() * breadth);
      const Block columns = blocks_.at(0, band);
      visit<T>(terms, band, [&](Index place, Index j, T term) {
        Wide& sum = sums[place * breadth + j - columns.left];
        sum = sum + device::Convert<Wide>::from(term);
      });
      for (Index place = 0; place < std::ssize(labels); ++place) {
        for (Index j = 0; j < columns.shape.cols; ++j) {
          Computed<E>& old = element<E>(labels[place], columns.left + j);
          const Wide sum =
              device::Convert<Wide>::from(static_cast<T>(old)) + sums[place * breadth + j];
          old = static_cast<Computed<E>>(device::Convert<T>::from(sum));
        }
      }
    });
  }

 private:
  static constexpr Index block_size = 2048;
  static constexpr Index widest_band = 16;
  static constexpr Index left_out = -1;

  template <class E>
  [[nodiscard]] Computed<E>& element(Index i, Index j) const {
    return bindings_.pointer<Computed<E>>(call_.target)[call_.target.strided.offset(i, j)];
  }

  // Replaces each label by its place in the list that it returns.
  std::vector<Index> number_the_labels() {
    std::vector<Index> labels;
    std::unordered_map<Index, Index> known;
    for (Index& place : places_) {
      if (place != left_out) {
        const auto [entry, is_new] = known.try_emplace(place, std::ssize(labels));
        if (is_new) {
          labels.push_back(place);
        }
        place = entry->second;
      }
    }
    return labels;
  }

  template <class Work>
  void for_bands(const Work& work) const {
    parallel_ranges(blocks_.across(), call_.shape.size(), [&](Index first, Index last) {
      Interpreter terms(call_.terms, bindings_, blocks_.full().size());
      for (Index band = first; band < last; ++band) {
        work(terms, band);
      }
    });
  }

  template <class T, class Use>
  void visit(Interpreter& terms, Index band, const Use& use) const {
    for (Index k = 0; k < blocks_.down(); ++k) {
      const Block block = blocks_.at(k, band);
      const T* values = terms.results_of<T>(block);
      for (Index i = 0; i < block.shape.rows; ++i) {
        const Index place = places_[block.top + i];
        for (Index j = 0; j < block.shape.cols && place != left_out; ++j) {
          use(place, block.left + j, values[i + j * block.shape.rows]);
        }
      }
    }
  }

  const Scatter& call_;
  const Bindings& bindings_;
  Blocks blocks_{{0, 0, call_.shape},
                 {block_size / std::min(call_.shape.cols, widest_band), widest_band}};
  std::vector<Index> places_;  // of each row of the terms
};

}  // namespace

void run(const Scatter& call, const Bindings& bindings) {
  Scatterer scatterer(call, bindings);
  with_element_type(call.target.type, [&]<class E>(E /*zero*/) {
    using T = Computed<TypeOf<computed_type(element_type_of<E>)>>;
    if (call.way == Scatter::Way::overwrite) {
      scatterer.overwrite<E>();
    } else if constexpr (!std::same_as<E, bool>) {
      scatterer.add<E, T, Widened<E>>();
    }
  });
}

}  // namespace lazuli::detail::cpu_backend
