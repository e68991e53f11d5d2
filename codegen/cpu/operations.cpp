#include <lazuli/codegen/cpu/operations.hpp>

#include <algorithm>

namespace lazuli::detail::cpu_backend {
namespace {

// Given the type that it works in and which of two operands is real, if one is.
template <Function F, class W>
BlockOperation application(ElementType a, ElementType b) {
  constexpr FunctionEntry entry = entry_of(F);
  using Result = Computed<TypeOf<yielded(entry.yield, element_type_of<W>)>>;
  using Full = Computed<W>;
  if constexpr (entry.operands == 1) {
    return &for_each_element<form_of<F>, Result, Full>;
  } else if constexpr (entry.operands == 3) {
    return &for_each_element<form_of<F>, Result, Full, Full, Full>;
  } else {
    if constexpr (is_complex_v<W>) {
      if (!is_complex(a)) {
        return &for_each_element<form_of<F>, Result, Real<W>, Full>;
      }
      // Its result is as wide as its second operand.
      if constexpr (F != Function::unless_zero) {
        if (!is_complex(b)) {
          return &for_each_element<form_of<F>, Result, Full, Real<W>>;
        }
      }
    }
    return &for_each_element<form_of<F>, Result, Full, Full>;
  }
}

template <Function F>
BlockOperation application(ElementType a, ElementType b) {
  return with_element_type(is_complex(a) ? a : b, [&]<class W>(W /*zero*/) -> BlockOperation {
    if constexpr (!is_half_v<W> && is_in(entry_of(F).domain, element_type_of<W>)) {
      return application<F, W>(a, b);
    } else {
      return nullptr;
    }
  });
}

template <class To>
constexpr auto converted = [](auto from) { return device::Convert<To>::from(from); };

BlockOperation conversion(ElementType to, ElementType from) {
  return with_element_type(to, [&]<class To>(To /*zero*/) {
    return with_element_type(from, [&]<class From>(From /*zero*/) -> BlockOperation {
      if constexpr (is_half_v<To> || is_half_v<From>) {
        return half_conversion(to, from);
      } else if constexpr (is_complex_v<From> && !is_complex_v<To> && !std::same_as<To, bool>) {
        return nullptr;
      } else {
        return &for_each_element<converted<Computed<To>>, Computed<To>, Computed<From>>;
      }
    });
  });
}

}  // namespace

BlockOperation operation_for(const Instruction& instruction, const Program& program) {
  const ElementType a = program[instruction.operands.front()].type;
  const ElementType b = program[instruction.operands.back()].type;
  if (instruction.kind == Instruction::Kind::convert) {
    return conversion(instruction.type, a);
  }
  if (instruction.kind == Instruction::Kind::call) {
    return instruction.user->on_cpu;
  }
  if (const BlockOperation vectorised = eigen_operation(instruction.function, a)) {
    return vectorised;
  }
  using Choice = BlockOperation (*)(ElementType, ElementType);
  constexpr std::array<Choice, function_table.size()> choices{
#define LAZULI_APPLICATION(name, ...) &application<Function::name>,
      LAZULI_ELEMENT_FUNCTIONS(LAZULI_APPLICATION)
#undef LAZULI_APPLICATION
  };
  return choices[static_cast<std::size_t>(instruction.function)](a, b);
}

}  // namespace lazuli::detail::cpu_backend
