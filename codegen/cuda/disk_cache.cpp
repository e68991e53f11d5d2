#include <lazuli/codegen/cuda/disk_cache.hpp>

#include <lazuli/core/text.hpp>

#include <sys/stat.h>
#include <unistd.h>
#include <boost/crc.hpp>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <random>
#include <vector>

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

void DiskCache::warn(std::string_view cause) const {
  static std::atomic_flag warned;
  if (!warned.test_and_set()) {
    std::cerr << "lazuli: kernels are compiled anew in each run, because they cannot be kept in "
              << directory_ << " (" << cause << "); set LAZULI_CACHE_DIR to a folder of your own\n";
  }
}

// The folder may be the user's own, so only files with an entry's or a draft's name count.
void DiskCache::trim() const {
  struct Entry {
    fs::file_time_type used;
    std::uintmax_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator file(directory_, error); !error && file != fs::directory_iterator();
       file.increment(error)) {
    const std::string name = file->path().filename();
    const auto suffix = name.find_first_not_of("0123456789abcdef");
    std::error_code gone;
    const Entry entry{file->last_write_time(gone), file->file_size(gone), file->path()};
    if (!gone && suffix != std::string::npos && suffix >= 8 &&
        name.substr(suffix).starts_with(".kernel")) {
      entries.push_back(entry);
    }
  }
  std::ranges::sort(entries, std::greater{}, &Entry::used);
  std::uintmax_t kept = 0;
  for (const Entry& entry : entries) {
    if (kept += entry.bytes; kept > most_bytes_) {
      fs::remove(entry.path, error);
    }
  }
}

// Entries are run as code, so a directory that others can write is not used.
bool DiskCache::is_trusted() const {
  struct stat status{};
  if (stat(directory_.c_str(), &status) != 0) {
    return false;
  }
  const bool is_private = (status.st_uid == geteuid() || status.st_uid == 0) &&
                          (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  if (!is_private) {
    warn("others can write to it");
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
  std::error_code ignored;
  fs::last_write_time(file_of(key), fs::file_time_type::clock::now(), ignored);
  return std::string(body.substr(head.size()));
}

void DiskCache::store(const std::string& key, const std::string& value) const {
  std::error_code ignored;
  fs::create_directories((directory_ / "").parent_path().parent_path(), ignored);
  // It is private from the start, whatever the umask.
  if (mkdir(directory_.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    return warn(std::generic_category().message(errno));
  }
  if (!is_trusted()) {
    return;
  }
  // Renamed when it is whole, so that other processes never see half an entry.
  const fs::path draft = file_of(key) += text('.', std::random_device{}());
  const std::string body = key + '\0' + value;
  std::ofstream out(draft, std::ios::binary);
  out << body << checksum(body);
  out.close();
  if (!out || std::rename(draft.c_str(), file_of(key).c_str()) != 0) {
    warn(std::generic_category().message(errno));
    fs::remove(draft, ignored);
  }
  trim();
}

}  // namespace lazuli::detail::cuda_backend
