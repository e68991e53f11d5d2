#include <lazuli/codegen/cuda/disk_cache.hpp>

#include <lazuli/core/text.hpp>

#include <boost/crc.hpp>

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <random>

namespace lazuli::detail::cuda_backend {
namespace {

namespace fs = std::filesystem;

constexpr int checksum_length = 8;

std::string checksum(std::string_view bytes) {
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return text(std::hex, std::setw(checksum_length), std::setfill('0'), crc.checksum());
}

fs::path path_in(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

}  // namespace

DiskCache DiskCache::of_user() {
  if (const fs::path chosen = path_in("LAZULI_CACHE_DIR"); !chosen.empty()) {
    return DiskCache(chosen);
  }
  if (const fs::path caches = path_in("XDG_CACHE_HOME"); !caches.empty()) {
    return DiskCache(caches / "lazuli");
  }
  const fs::path home = path_in("HOME");
  return DiskCache(home.empty() ? home : home / ".cache" / "lazuli");
}

// Entries are run as code, so a directory that others can write is not used.
bool DiskCache::is_trusted() const {
  struct stat status{};
  if (stat(directory_.c_str(), &status) != 0) {
    return false;
  }
  const bool is_private = (status.st_uid == geteuid() || status.st_uid == 0) &&
                          (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  static std::atomic_flag warned;
  if (!is_private && !warned.test_and_set()) {
    std::cerr << "lazuli: kernels are not cached in " << directory_
              << ", because others can write to it\n";
  }
  return is_private;
}

fs::path DiskCache::file_of(const std::string& key) const {
  return directory_ / text(std::hex, std::hash<std::string>{}(key), ".kernel");
}

std::optional<std::string> DiskCache::find(const std::string& key) const {
  if (!is_trusted()) {
    return std::nullopt;
  }
  const std::string entry = text(std::ifstream(file_of(key), std::ios::binary).rdbuf());
  const std::string head = key + '\0';
  if (entry.size() < head.size() + checksum_length || !entry.starts_with(head)) {
    return std::nullopt;
  }
  const std::string_view body(entry.data(), entry.size() - checksum_length);
  if (!entry.ends_with(checksum(body))) {
    return std::nullopt;
  }
  return std::string(body.substr(head.size()));
}

void DiskCache::store(const std::string& key, const std::string& value) const {
  std::error_code ignored;
  fs::create_directories((directory_ / "").parent_path().parent_path(), ignored);
  mkdir(directory_.c_str(), S_IRWXU);  // private from the start, whatever the umask
  if (!is_trusted()) {
    return;
  }
  // Renamed when it is whole, so that other processes never see half an entry.
  const fs::path draft = file_of(key) += text('.', std::random_device{}());
  const std::string body = key + '\0' + value;
  std::ofstream out(draft, std::ios::binary);
  out << body << checksum(body);
  out.close();
  if (out) {
    fs::rename(draft, file_of(key), ignored);
  }
  fs::remove(draft, ignored);
}

}  // namespace lazuli::detail::cuda_backend
