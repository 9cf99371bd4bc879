// The stored files of every scheme are the corpus. A target mends checksums, or no mutation would get past them.
// It ends the process, through an exception that nothing catches, when a property fails.
#pragma once

#include <algorithm>
#include <fstream>

#include "base/crypto.hpp"
#include "hashweave/hashweave.hpp"

namespace hashweave::fuzz {

inline const Trust kAnyone{.allow_weak = AllowWeak::kYes};

inline void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

inline Bytes read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// All but those of bfkw, which is written in Python.
inline std::vector<std::filesystem::path> stored_files(const char* extension) {
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(HASHWEAVE_STORED_FILES)) {
    if (entry.path().extension() == extension && entry.path().stem() != "v1-bfkw") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

/// Manifests and keys hold the digest of all that comes before it.
class DigestMender {
 public:
  explicit DigestMender(const char* extension) {
    for (const auto& path : stored_files(extension)) {
      const Bytes file = read_file(path);
      for (std::size_t at = 0; at + sizeof(Digest) <= file.size(); ++at) {
        const Digest digest = crypto::sha256(ByteView(file).first(at));
        if (std::equal(digest.begin(), digest.end(), &file[at])) stored_.push_back(digest);
      }
    }
    require(!stored_.empty(), "the stored files have digests");
  }

  /// Wherever a stored file's digest has moved to, it is made right again.
  [[nodiscard]] Bytes operator()(ByteView input) const {
    Bytes bytes(input.begin(), input.end());
    for (const Digest& digest : stored_) {
      if (const auto found = std::ranges::search(bytes, digest))
        std::ranges::copy(crypto::sha256({bytes.begin(), found.begin()}), found.begin());
    }
    return bytes;
  }

 private:
  std::vector<Digest> stored_;
};

}  // namespace hashweave::fuzz
