// Moves a block of a pass between an array and a buffer that holds it column by column.
#pragma once

#include <lazuli/codegen/cpu/blocks.hpp>
#include <lazuli/codegen/steps/bindings.hpp>

namespace lazuli::detail::cpu_backend {

// Where the array has the block, if that is one run of memory.
void* in_place(const ArrayRef& array, const Block& block, const Bindings& bindings);

// Asks for the start of what follows the block, if the block is one run of memory.
void prefetch_after(const ArrayRef& array, const Block& block, const Bindings& bindings);

void gather(const ArrayRef& array, const Block& block, void* buffer, const Bindings& bindings);
void scatter(const void* buffer, const ArrayRef& array, const Block& block,
             const Bindings& bindings);

}  // namespace lazuli::detail::cpu_backend
