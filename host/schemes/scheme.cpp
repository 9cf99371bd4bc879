#include "schemes/scheme.hpp"

#include "format/fields.hpp"
#include "hashweave/key.hpp"
#include "system/locks.hpp"

namespace hashweave {
namespace {

constexpr std::size_t kMaxNameLength = 64;

struct Registry {
  Registry() {
    for (const auto make : {kfm_scheme, kfm_trapdoor_scheme, kang_scheme, zhao_scheme, nsig_scheme, hn_scheme})
      schemes.push_back(std::make_shared<const Scheme>(make()));
  }

  auto find(const std::string& name) { return std::ranges::find(schemes, name, &Scheme::name); }

  BriefMutex mutex;
  std::vector<std::shared_ptr<const Scheme>> schemes;
};

Registry& registry() {
  const ForkFence fence;
  static Registry& instance = *new Registry;  // never destroyed: the interpreter behind a scheme may be gone by then
  return instance;
}

}  // namespace

std::vector<std::string> scheme_names() {
  const std::scoped_lock lock(registry().mutex);
  std::vector<std::string> names;
  for (const auto& scheme : registry().schemes) names.push_back(scheme->name);
  return names;
}

std::shared_ptr<const Scheme> find_scheme(const std::string& name) {
  {
    const std::scoped_lock lock(registry().mutex);
    if (const auto found = registry().find(name); found != registry().schemes.end()) return *found;
  }
  std::string names;
  for (const std::string& known : scheme_names()) names += (names.empty() ? "" : ", ") + known;
  throw InputError("unknown scheme '" + name + "': the schemes registered here are " + names);
}

void register_scheme(Scheme scheme) {
  if (scheme.name.empty() || scheme.name.size() > kMaxNameLength || !is_plain_name(scheme.name))
    throw InputError("a scheme's name has 1 to " + std::to_string(kMaxNameLength) + " small letters, digits and '-_.'");
  // One that is replaced is freed after the lock, since that may wait for the interpreter.
  auto entry = std::make_shared<const Scheme>(std::move(scheme));
  const std::scoped_lock lock(registry().mutex);
  const auto found = registry().find(entry->name);
  if (found == registry().schemes.end()) return registry().schemes.push_back(entry);
  if ((*found)->algebra != Algebra::kOwn) throw InputError("the name " + entry->name + " belongs to a built-in scheme");
  found->swap(entry);
}

void require_entries(ByteView list, std::size_t count, std::size_t width, const char* what) {
  if (list.size() == count * width) return;
  throw ManifestError(std::string("the manifest has the wrong length of ") + what + ": its scheme and shape take " +
                      std::to_string(count * width) + " bytes, not " + std::to_string(list.size()));
}

}  // namespace hashweave
