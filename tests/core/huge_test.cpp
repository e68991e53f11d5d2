// More than 2^31 elements. Each test needs 8.6 GB on the device.
#include "support/support.hpp"

#include "support/memory.hpp"

#include <algorithm>
#include <cstring>

using namespace lazuli;
using namespace support;

TEST_SUITE("huge") {

namespace {

bool is_everywhere(const Vector<float>& x, float expected) {
  constexpr Index piece = 1 << 24;
  for (Index first = 0; first < x.size(); first += piece) {
    const Index size = std::min(piece, x.size() - first);
    const Vector<float> host = eval(x.segment(first, size)).to(Device::cpu());
    // Each element is like the next. A loop would take minutes in this unoptimised file.
    const auto* bytes = reinterpret_cast<const char*>(host.data());
    if (host.at(0) != expected ||
        std::memcmp(bytes, bytes + sizeof(float), (size - 1) * sizeof(float)) != 0) {
      return false;
    }
  }
  return true;
}

}  // namespace

TEST_CASE("2*x + 1 on 2^31 + 8 ones, and reductions of that") {
  if (!has_room_for(10)) {
    return;
  }
  Vector<float> x((Index{1} << 31) + 8);
  x.fill(1);
  x = 2 * x + 1;
  CHECK(is_everywhere(x, 3));

  const Index last = x.size() - 1;
  x.set(last, 4);
  CHECK(argmax(x).value() == last);
  CHECK(count(x == 3).value() == last);
  CHECK(listed(max(reshape(x, 2, x.size() / 2), per_row)) == std::vector<float>{3, 4});
}

TEST_CASE("a packed matrix of ones at n = 65536") {
  if (!has_room_for(10)) {
    return;
  }
  constexpr Index n = 65536;
  Vector<float> packed(n * (n + 1) / 2);
  Vector<float> x(n);
  packed.fill(1);
  x.fill(1);
  for (const Kernels kernels : kernel_choices) {
    const Scope scope{kernels};
    CHECK(is_everywhere(spmat(packed, upper) * x, n));
    CHECK(is_everywhere(spmat(packed, lower) * x, n));
  }
}

}  // TEST_SUITE("huge")
