// convert <NumPy's name for the element> <from> <to>
#include <lazuli/lazuli.hpp>

#include <iostream>
#include <map>

using namespace lazuli;

namespace {

template <class A>
void convert(const char* from, const char* to) {
  save(to, load<A>(from));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(const char*, const char*)> converters{
      {"bool", convert<Matrix<bool>>},
      {"int64", convert<Matrix<Index>>},
      {"float16", convert<Matrix<float16>>},
      {"float32", convert<Matrix<float>>},
      {"float64", convert<Matrix<double>>},
      {"complex64", convert<Matrix<std::complex<float>>>},
      {"complex128", convert<Matrix<std::complex<double>>>},
      {"batch", convert<Batch<double>>},
      {"sparse", convert<Sparse<double>>}};
  const std::vector<const char*> arguments(argv, argv + argc);
  converters.at(arguments.at(1))(arguments.at(2), arguments.at(3));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
