#include "schemes/scheme.hpp"

#include "base/locks.hpp"
#include "format/fields.hpp"
#include "hashweave/key.hpp"

namespace hashweave {
namespace {

constexpr std::size_t kMaxNameLength = 64;
constexpr std::size_t kNonceBytes = 32;
constexpr std::array kBuiltInSchemes{kfm_scheme, kfm_trapdoor_scheme, kang_scheme, zhao_scheme, nsig_scheme, hn_scheme};

struct Registry {
  Registry() {
    for (const auto make : kBuiltInSchemes) schemes.push_back(std::make_shared<const Scheme>(make()));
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

Setting Scheme::choose_setting(const PublishOptions& options, ManifestRecord& record) const {
  record.scheme = name;
  record.generator_mode = mode;
  if (mode == GeneratorMode::kKeyed) {
    record.nonce.resize(kNonceBytes);
    crypto::fill_random(record.nonce);
  }
  record.layout.blocks = options.blocks;
  record.layout.symbols = options.symbols.value_or(kDefaultSymbols);
  return parameters->choose(options, record);
}

Setting Scheme::read_setting(const ManifestRecord& record, AllowWeak allow_weak) const {
  const bool keyed = mode == GeneratorMode::kKeyed;
  if (record.generator_mode != mode) {
    throw ManifestError(
        keyed ? "the manifest claims seeded generators, but " + name + " has a key"
              : "the manifest brings its own generators, but those of kfm must come from the group's seed");
  }
  require_entries(record.nonce, keyed ? kNonceBytes : 0, 1, "nonce");
  return parameters->read(record, allow_weak);
}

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
  if (found - registry().schemes.begin() < std::ssize(kBuiltInSchemes))
    throw InputError("the name " + entry->name + " belongs to a built-in scheme");
  found->swap(entry);
}

void require_entries(ByteView list, std::size_t count, std::size_t width, const char* what) {
  if (list.size() == count * width) return;
  throw ManifestError(std::string("the manifest has the wrong length of ") + what + ": its scheme and shape take " +
                      std::to_string(count * width) + " bytes, not " + std::to_string(list.size()));
}

}  // namespace hashweave
