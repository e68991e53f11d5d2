# Shared by the other scripts, which source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
jobs=$(nproc)
# Huge pages, without which the compilers and the largest tests spend much of their time in faults.
export GLIBC_TUNABLES=glibc.malloc.hugetlb=1

# Installs those of the given Debian or Ubuntu packages that are missing, and says which.
# On other systems, CMake names whatever it cannot find.
install_missing() {
  command -v dpkg-query >/dev/null || return 0
  local package missing=()
  for package in "$@"; do
    if [ "$(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null)" != installed ]; then
      missing+=("$package")
    fi
  done
  [ ${#missing[@]} -gt 0 ] || return 0

  echo "Installing with apt-get: ${missing[*]}"
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  [ "$(id -u)" -eq 0 ] || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# A tool that is on the PATH already, from anywhere, needs no package.
install_build_tools() {
  local packages=(libeigen3-dev libboost-dev libopenblas-dev liblapacke-dev zlib1g-dev libzip-dev
    doctest-dev)
  command -v "${CXX:-g++}" >/dev/null || packages+=(g++)
  command -v cmake >/dev/null || packages+=(cmake)
  command -v ninja >/dev/null || packages+=(ninja-build)
  install_missing "${packages[@]}"
}

# configure <build folder> [CMake options]
configure() {
  local generator=(-G Ninja)
  [ ! -f "$1/CMakeCache.txt" ] || generator=()
  cmake -S "$root" -B "$1" "${generator[@]}" --log-level=NOTICE "${@:2}"
}

# cuda_bin_of <build folder>
cuda_bin_of() { sed -n 's/^CUDAToolkit_BIN_DIR:PATH=//p' "$1/CMakeCache.txt"; }

# Goes to a new folder, which is removed when the script ends.
enter_scratch() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch"
}

# unpack_package <folder>: the archive of what scripts/test has built.
unpack_package() {
  cpack --config "$root/build/CPackConfig.cmake" -B archive
  mkdir "$1"
  tar -xf archive/lazuli-*.tar.gz -C "$1" --strip-components=1
}

# consume <build folder> <compiler> [CMake options]: builds and runs a user's project.
consume() {
  echo "The consumer $1:"
  cmake -S "$root/tests/consumer" -B "$1" -G Ninja --log-level=NOTICE \
    -DCMAKE_CXX_COMPILER="$2" -DCMAKE_BUILD_TYPE=None "${@:3}"
  cmake --build "$1" -j "$jobs"
  "$1/consumer"
}

# check_preset <name>: builds and tests one of clang's sanitized presets.
check_preset() {
  install_missing clang-22 libclang-rt-22-dev libomp-22-dev
  cmake --preset "$1" --log-level=NOTICE
  cmake --build --preset "$1" -j "$jobs"
  ctest --preset "$1" -j "$jobs"
}
