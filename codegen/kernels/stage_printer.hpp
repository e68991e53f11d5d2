// One stage of a pass as pieces of CUDA source.
#pragma once

#include <lazuli/codegen/kernels/kernel.hpp>

#include <string>

namespace lazuli::detail {

std::string type_name(ElementType type);
const char* half_name(Triangle triangle);

// The type of the accumulators' joint state.
std::string state_type(const PassKernel& kernel);

// The stage's arguments, each after a comma.
std::string body_parameters(const PassKernel& kernel);
std::string finish_parameters(const PassKernel& kernel);

// Statements that define the lambdas `formula` and `finish`, as the skeletons call them.
std::string formula_definition(const PassKernel& kernel);
std::string finish_definition(const PassKernel& kernel);

// The accessors that match the parameters of `formula`, each after a comma.
std::string formula_arrays(const PassKernel& kernel);

}  // namespace lazuli::detail
