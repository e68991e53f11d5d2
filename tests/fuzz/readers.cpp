// libFuzzer's entry: any bytes load, or are refused with a FileError. What loads is saved and loads
// again as the same numbers. The first byte picks the format and what it is loaded as.
#include <lazuli/lazuli.hpp>

#include <unistd.h>

#include <fstream>

using namespace lazuli;
namespace fs = std::filesystem;

namespace {

template <class A>
void load_as(const fs::path& path) {
  A first;
  try {
    first = path.extension() == ".tsv" ? load<A>(path, Csv{.skip_rows = 1, .columns = {2, 0}})
                                       : load<A>(path);
  } catch (const FileError&) {
    return;
  } catch (const OutOfMemory&) {
    return;
  }
  if (first.size() == 0 || first.size() > 100) {
    return;
  }
  save(path, first);
  const auto is_same = [](auto a, auto b) {
    return a == b || (a != a && b != b);
  };  // NOLINT(misc-redundant-expression): NaN
  if (!std::ranges::equal(first.to_host(), load<A>(path).to_host(), is_same)) {
    std::abort();
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  constexpr std::array extensions{".mtx", ".csv", ".npy", ".npz", ".txt.gz", ".tsv"};
  constexpr std::array loaders{&load_as<Matrix<double>>, &load_as<Matrix<std::complex<float>>>,
                               &load_as<Matrix<Index>>,  &load_as<Vector<float16>>,
                               &load_as<Sparse<float>>,  &load_as<Matrix<bool>>,
                               &load_as<Batch<bfloat16>>};
  if (size == 0) {
    return 0;
  }
  const auto choice = static_cast<unsigned char>(data[0]);
  const fs::path path = fs::temp_directory_path() / ("lazuli-fuzz-" + std::to_string(getpid()) +
                                                     extensions.at(choice % extensions.size()));
  std::ofstream(path, std::ios::binary).write(data + 1, static_cast<std::streamsize>(size - 1));
  loaders.at(choice % loaders.size())(path);
  fs::remove(path);
  return 0;
}
