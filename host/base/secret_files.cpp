#include "base/secret_files.hpp"

#include <fstream>

#include "hashweave/error.hpp"

namespace hashweave {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMagicBytes = 4;
constexpr std::size_t kLargestDatabasePage = 65536;

// Unbuffered, so that no more of a key is read than was asked for.
std::string start_of(const fs::path& path, std::size_t bytes) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return {};
  std::ifstream file;
  file.rdbuf()->pubsetbuf(nullptr, 0);
  file.open(path, std::ios::binary);
  std::string start(bytes, '\0');
  start.resize(file.read(start.data(), std::ssize(start)).gcount());
  return start;
}

// A publisher's key, and the master and user keys of ibas.
bool is_key(const fs::path& path) {
  const std::string magic = start_of(path, kMagicBytes);
  return magic == "\x89HWK" || magic == "\x89HWG" || magic == "\x89HWU";
}

// SQLite keeps the statements that made a database's tables on its first page.
bool holds_record(const fs::path& path) {
  const std::string page = start_of(path, kLargestDatabasePage);
  return page.starts_with("SQLite format 3") &&
         page.find("CREATE TABLE header (version INTEGER, owner BLOB)") != std::string::npos;
}

// Closing a file drops every lock that SQLite holds on it in this process, so a record that lies beside its key is
// told by its name, and is not opened.
bool is_record(const std::string& path) {
  constexpr std::string_view kSuffix = ".record";
  const bool beside_key = path.ends_with(kSuffix) && is_key(path.substr(0, path.size() - kSuffix.size()));
  std::error_code absent;
  return (beside_key && fs::exists(path, absent)) || holds_record(path);
}

// It exists only during a transaction, and SQLite removes any other file that it finds under that name.
bool is_journal_of_record(const std::string& path) {
  constexpr std::string_view kSuffix = "-journal";
  return path.ends_with(kSuffix) && is_record(path.substr(0, path.size() - kSuffix.size()));
}

}  // namespace

void refuse_secret_file(const fs::path& path, const std::string& name) {
  if (is_record(path) || is_journal_of_record(path))
    throw InputError("the output " + name + " is the record of an ibas key, which is never replaced");
  if (is_key(path)) throw InputError("the output " + name + " is a secret key, which is never replaced");
}

}  // namespace hashweave
