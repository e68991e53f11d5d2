// Trouble with the kernel cache may cost a recompile, and nothing more.
#include "support/support.hpp"

#include <lazuli/codegen/cuda/disk_cache.hpp>

#include <fstream>

using namespace lazuli;
using namespace support;

TEST_SUITE("disk_cache") {

namespace fs = std::filesystem;
using detail::cuda_backend::DiskCache;

TEST_CASE("an entry is found only if it is whole, ours and for this key") {
  const ScratchDirectory scratch;
  const fs::path directory = scratch.path() / "a" / "b";
  const DiskCache cache(directory);
  const std::string value("bin\0ary\n", 8);
  CHECK(!cache.find("key"));
  cache.store("key", value);
  CHECK(cache.find("key") == value);
  const fs::path entry = *fs::directory_iterator(directory);

  SUBCASE("truncated") { fs::resize_file(entry, fs::file_size(entry) - 1); }
  SUBCASE("emptied") { fs::resize_file(entry, 0); }
  SUBCASE("with a changed byte") {
    std::fstream(entry, std::ios::in | std::ios::out).seekp(5).put('!');
  }
  SUBCASE("another key's") {
    fs::remove(entry);
    cache.store("other", value);
    fs::rename(*fs::directory_iterator(directory), entry);
  }
  CHECK(!cache.find("key"));
  cache.store("key", value);
  CHECK(cache.find("key") == value);

  fs::permissions(directory, fs::perms::others_write, fs::perm_options::add);
  CHECK(!cache.find("key"));
}

TEST_CASE("a directory that cannot be made is a miss") {
  const ScratchDirectory scratch;
  std::ofstream(scratch.path() / "file") << "in the way";
  const DiskCache cache(scratch.path() / "file" / "cache");
  cache.store("key", "value");
  CHECK(!cache.find("key"));
}

TEST_CASE("so is one that cannot be written") {
  const DiskCache cache("/proc");  // not even by root
  cache.store("key", "value");
  CHECK(!cache.find("key"));
}

TEST_CASE("past its limit it drops the entries that have gone unused the longest") {
  const ScratchDirectory scratch;
  const DiskCache cache(scratch.path(), 3500);
  const std::string value(1000, 'x');
  std::ofstream(scratch.path() / "notes.txt") << std::string(5000, 'y');
  for (const char* key : {"a", "b", "c"}) {
    cache.store(key, value);
    for (const fs::path& file : fs::directory_iterator(scratch.path())) {
      fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
    }
  }
  CHECK(cache.find("a"));
  cache.store("d", value);
  CHECK(!cache.find("b"));
  CHECK((cache.find("a") && cache.find("c") && cache.find("d")));
  CHECK(fs::exists(scratch.path() / "notes.txt"));
}
}  // TEST_SUITE("disk_cache")
