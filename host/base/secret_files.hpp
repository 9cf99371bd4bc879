#pragma once

#include <filesystem>
#include <string>

namespace hashweave {

/// Throws InputError if writing to `path` would destroy a secret key, or the record of what an ibas key has signed.
/// Neither can be made again. The message calls the file `name`.
void refuse_secret_file(const std::filesystem::path& path, const std::string& name);

}  // namespace hashweave
