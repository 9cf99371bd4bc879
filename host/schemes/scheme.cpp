#include "schemes/scheme.hpp"

#include "hashweave/error.hpp"

namespace hashweave {

const Scheme& find_scheme(const std::string& name) {
  std::string names;
  for (const Scheme* scheme : {&kKfm}) {
    if (scheme->name == name) return *scheme;
    names += (names.empty() ? "" : ", ") + std::string(scheme->name);
  }
  throw InputError("unknown scheme '" + name + "': this release has " + names);
}

}  // namespace hashweave
