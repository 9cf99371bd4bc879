// The fields that manifests and keys are made of.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>
#include <utility>

#include "hashweave/error.hpp"
#include "hashweave/types.hpp"

namespace hashweave {

/// As in PNG, a transfer in text mode changes the first byte or the line endings.
using Magic = std::array<std::uint8_t, 8>;
inline constexpr Magic kManifestMagic{0x89, 'H', 'W', 'M', '\r', '\n', 0x1A, '\n'};
inline constexpr Magic kKeyMagic{0x89, 'H', 'W', 'K', '\r', '\n', 0x1A, '\n'};
inline constexpr std::array<std::uint8_t, 4> kPacketMagic{0x89, 'H', 'W', 'P'};

inline std::string altered_as_text(const std::string& kind) {
  return "the " + kind + " was altered as if it were text: copy it again in binary mode";
}

inline std::string unknown_version(const std::string& kind, unsigned version, unsigned known) {
  return "the " + kind + " has format version " + std::to_string(version) + ", and this release reads up to version " +
         std::to_string(known) + ": upgrade hashweave";
}

/// Says what the bytes are instead, or nothing if they start as a `kind` of file does.
inline std::string magic_mismatch(ByteView bytes, ByteView magic, const std::string& kind) {
  const ByteView start = bytes.first(std::min(bytes.size(), sizeof(Magic)));
  if (start.empty()) return "the " + kind + " is empty";
  if (std::ranges::equal(start.first(std::min(start.size(), magic.size())),
                         magic.first(std::min(start.size(), magic.size()))))
    return {};
  Bytes letters;  // a shell that redirects to UTF-16 puts zeros between them
  std::ranges::remove_copy(bytes.first(std::min(bytes.size(), 2 * sizeof(Magic))), std::back_inserter(letters), 0);
  const auto holds_letters_of = [&](ByteView other) {
    return !std::ranges::search(letters, other.subspan(1, 3)).empty();
  };
  if (holds_letters_of(magic)) return altered_as_text(kind);
  if (holds_letters_of(kPacketMagic)) return "this is a packet file, not a " + kind;
  if (holds_letters_of(kManifestMagic)) return "this is a manifest, not a " + kind;
  if (holds_letters_of(kKeyMagic)) return "this is a secret key, not a " + kind;
  return "this is not a hashweave " + kind;
}

/// Names end up in messages, so they may not hold control characters.
inline bool is_plain_name(const std::string& name) {
  return name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") == std::string::npos;
}

template <class Container = Bytes>
struct FieldWriter {
  Container bytes;

  void raw(const auto& content) {
    bytes.resize(bytes.size() + content.size());
    std::ranges::copy_backward(content, bytes.end());
  }
  template <class Integer>
  void number(std::uint64_t value) {
    raw(std::bit_cast<std::array<std::uint8_t, sizeof(Integer)>>(static_cast<Integer>(value)));
  }
  template <class Length>
  void field(const auto& content) {
    number<Length>(content.size());
    raw(content);
  }
};

template <class Error>
struct FieldReader {
  ByteView rest;
  std::string kind;

  ByteView raw(std::uint64_t count) {
    if (count > rest.size()) throw Error("the " + kind + " is cut short or damaged");
    return std::exchange(rest, rest.subspan(count)).first(count);
  }
  template <class Value>
  Value take() {
    Value value{};
    std::memcpy(&value, raw(sizeof value).data(), sizeof value);
    return value;
  }
  template <class Length, class Content = Bytes>
  Content field() {
    const ByteView view = raw(take<Length>());
    return {view.begin(), view.end()};
  }
  /// Returns the file's version, which is from 1 to the latest.
  std::uint16_t start(const Magic& magic, std::uint16_t latest_version) {
    if (const std::string mismatch = magic_mismatch(rest, magic, kind); !mismatch.empty()) throw Error(mismatch);
    raw(magic.size());
    const auto version = take<std::uint16_t>();
    if (version < 1 || version > latest_version) throw Error(unknown_version(kind, version, latest_version));
    return version;
  }
};

}  // namespace hashweave
