#include <lazuli/codegen/cpu/operations.hpp>

#include <Eigen/Core>

namespace lazuli::detail::cpu_backend {
namespace {

template <class T>
using Block = Eigen::Map<Eigen::Array<T, Eigen::Dynamic, 1>>;
template <class T>
using ConstBlock = Eigen::Map<const Eigen::Array<T, Eigen::Dynamic, 1>>;

template <class T>
T zero(const ConstBlock<T>& /*like*/) {
  return T{};
}

// Eigen's vectorised complex division squares the divisor, which overflows early.
template <class A, class B>
auto quotient(const ConstBlock<A>& a, const ConstBlock<B>& b) {
  if constexpr (is_complex_v<B>) {
    return a.template cast<B>().binaryExpr(b, [](B x, B y) { return x / y; });
  } else {
    return a / b;
  }
}

template <Function F, class A, class B>
void apply(void* result, const void* left, const void* right, Index size) {
  using Result = decltype(A{} * B{});
  const ConstBlock<A> a(static_cast<const A*>(left), size);
  [[maybe_unused]] const ConstBlock<B> b(static_cast<const B*>(right), size);
#define LAZULI_APPLY(name, operands, device_form, eigen_form)         \
  if constexpr (F == Function::name) {                                \
    Block<Result>(static_cast<Result*>(result), size) = (eigen_form); \
  }
  LAZULI_ELEMENT_FUNCTIONS(LAZULI_APPLY)
#undef LAZULI_APPLY
}

// The operands of a function share one precision.
template <Function F>
BlockOperation application(ElementType a, ElementType b) {
  return with_element_type(a, [&]<class A>(A /*zero*/) -> BlockOperation {
    if constexpr (entry_of(F).operands == 1) {
      return &apply<F, A, A>;
    } else {
      return is_complex(b) ? &apply<F, A, std::complex<Real<A>>> : &apply<F, A, Real<A>>;
    }
  });
}

template <class To, class From>
void convert(void* result, const void* from, const void* /*unused*/, Index size) {
  Block<To>(static_cast<To*>(result), size) =
      ConstBlock<From>(static_cast<const From*>(from), size).unaryExpr([](From x) {
        return narrow<To>(Number(x));
      });
}

BlockOperation conversion(ElementType to, ElementType from) {
  return with_element_type(to, [&]<class To>(To /*zero*/) {
    return with_element_type(
        from, []<class From>(From /*zero*/) -> BlockOperation { return &convert<To, From>; });
  });
}

}  // namespace

BlockOperation operation_for(const Instruction& instruction, const Program& program) {
  const ElementType a = program[instruction.operands[0]].type;
  const ElementType b = program[instruction.operands[1]].type;
  if (instruction.kind == Instruction::Kind::convert) {
    return conversion(instruction.type, a);
  }
  constexpr std::array applications{
#define LAZULI_APPLICATION(name, operands, device_form, eigen_form) &application<Function::name>,
      LAZULI_ELEMENT_FUNCTIONS(LAZULI_APPLICATION)
#undef LAZULI_APPLICATION
  };
  return applications[static_cast<std::size_t>(instruction.function)](a, b);
}

}  // namespace lazuli::detail::cpu_backend
