// A generated kernel's arguments, laid out as the device headers declare them.
#pragma once

#include <lazuli/codegen/cuda/routines.hpp>

namespace lazuli::detail::cuda_backend {

// Starts the context's list afresh.
class Arguments {
 public:
  explicit Arguments(const Launch& launch) : launch_(launch), list_(launch.context.arguments) {
    list_.clear();
  }

  template <class... Values>
  void add(const Values&... values) {
    (list_.add(values), ...);
  }

  void add_number(const Coefficient& number, ElementType type) {
    with_element_type(type, [&]<class T>(T /*zero*/) { add(launch_.bindings.value<T>(number)); });
  }

  // A device::Array, a device::Counter or a device::LookedUp.
  void add_array(const Place& place) {
    const Bindings& bindings = launch_.bindings;
    const Index down = place.strided.row_stride;
    const Index across = place.strided.col_stride;
    if (place.is_counter()) {
      add(Walk<Index>{place.address.offset / size_of(place.type), down, across});
    } else if (!place.lookup) {
      add(Walk<void*>{bindings.pointer(place.address), down, across});
    } else if (place.lookup->scheme == Scheme::sparse) {
      add(LookedUp<CompressedRows>{{place.lookup->first, down, across},
                                   bindings.sparse(place.address.slot).by_rows()});
    } else {
      add(LookedUp<device::Mapped<std::byte>>{
          {place.lookup->first, down, across},
          {bindings.pointer<std::byte>(place.address), place.lookup->map, place.lookup->band}});
    }
  }

  void add_numbers(const Stage& stage) {
    for (const Instruction& instruction : stage.program) {
      if (instruction.kind == Instruction::Kind::number) {
        add_number(stage.numbers[instruction.source], instruction.type);
      }
    }
  }

  void add_stage(const Stage& stage) {
    for (const std::vector<Place>* places : {&stage.inputs, &stage.outputs}) {
      for (const Place& place : *places) {
        add_array(place);
      }
    }
    add_numbers(stage);
  }

  // The members of device::Neighbours.
  void add_neighbours(const auto& product) {
    add_array(product.x);
    add_array(product.y);
    add(product.y.shape().cols);
    add_number(product.alpha, product.y.type);
    add_number(product.beta, product.y.type);
  }

  void launch(Index blocks, int threads, Index shared_bytes = 0) {
    launch_.kernel->launch(blocks, threads, shared_bytes, list_, launch_.stream);
  }

 private:
  template <class Start>
  struct Walk {
    Start first;
    Index row_stride;
    Index col_stride;
  };

  template <class Matrix>
  struct LookedUp {
    Walk<Index> positions;
    Matrix matrix;
  };

  const Launch& launch_;
  ArgumentList& list_;
};

}  // namespace lazuli::detail::cuda_backend
