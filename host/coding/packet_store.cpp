#include "coding/packet_store.hpp"

#include <ranges>

#include "base/packing.hpp"
#include "base/threads.hpp"

namespace hashweave {

PacketStore::PacketStore(const PacketCodec& codec, const std::filesystem::path& directory)
    : codec_(codec), file_(layout_.blocks * layout_.words(), directory) {}

void PacketStore::adopt(const std::filesystem::path& path) {
  for (const auto [generation, words] : file_.adopt(path, codec_.layout().generations()))
    lists_[generation].in_file = std::min(words / layout_.words(), codec_.layout().blocks_in(generation));
}

std::vector<std::size_t> PacketStore::generations() const { return {std::from_range, std::views::keys(lists_)}; }

std::size_t PacketStore::count(std::size_t generation) const {
  const auto found = lists_.find(generation);
  return found == lists_.end() ? 0 : found->second.in_file + found->second.rest.size();
}

std::size_t PacketStore::bytes_to_load(std::size_t generation) const {
  const auto found = lists_.find(generation);
  return found == lists_.end() ? 0 : found->second.in_file * layout_.bytes();
}

PacketStore::Loaded PacketStore::load(std::size_t generation, std::size_t first, std::size_t end) {
  if (first == end) return {};
  List& list = lists_.at(generation);
  Loaded loaded{.packets = {}, .memory = {list.payloads.storage}};
  if (first < list.in_file) {
    const std::size_t count = std::min(end, list.in_file) - first;
    const OwnedMatrices words = OwnedMatrices::on_host({1, count, layout_.words()}, kWordBits);
    file_.read(generation, first * layout_.words(), words.all_words());
    const Rows rows = layout_.split(words.data, count);
    const auto packets = std::make_shared<Packet[]>(count);
    for (std::size_t i = 0; i < count; ++i) {
      const std::optional<PacketView> view = codec_.view(generation, rows.row_range(i, 1));
      packets[i] = {view.value_or(PacketView{}), view ? Verdict::kAccepted : Verdict::kMalformed, !view};
      loaded.packets.push_back(&packets[i]);
    }
    loaded.memory.append_range(std::array<std::shared_ptr<void>, 2>{words.storage, packets});
  }
  for (std::size_t i = std::max(first, list.in_file); i < end; ++i) {
    auto& [packet, head] = list.rest[i - list.in_file];
    loaded.packets.push_back(&packet);
    if (head != loaded.memory.back()) loaded.memory.push_back(head);
  }
  return loaded;
}

// A vector is stored as narrow as it would be sent.
std::size_t PacketStore::vector_bytes(const Packet& packet) const {
  if (packet.form != CoefficientForm::kVector) return 0;
  return codec_.layout().blocks_in(packet.generation) * divide_up(packet.coefficient_bits, 8);
}

PacketStore::Room PacketStore::make_room(const Edit& edit) {
  List& list = lists_[edit.generation];
  const std::size_t in_file = std::min(list.in_file, edit.kept);
  const std::size_t rows = edit.kept - in_file + edit.packets.size();
  Room room{&list, list.payloads, {}};
  // Packets that move from the file would overwrite others before those have been copied.
  if (const std::size_t capacity = room.payloads.storage && in_file == list.in_file ? room.payloads.rows : 0;
      rows > capacity) {
    const std::size_t most = codec_.layout().blocks_in(edit.generation) - in_file;
    room.payloads =
        OwnedMatrices::on_host({1, std::max(rows, std::min(2 * capacity, most)), layout_.symbols}, layout_.symbol_bits);
    list.rest.reserve(room.payloads.rows);
  }
  std::size_t head_bytes = 0;
  for (const Packet* packet : edit.packets) head_bytes += vector_bytes(*packet) + layout_.signature_bytes;
  room.heads = OwnedBytes::allocate(head_bytes);

  std::size_t bytes = room.payloads.bytes() + head_bytes + list.rest.capacity() * sizeof(Stored);
  for (const Stored& stored : std::span(list.rest).first(edit.kept - in_file))
    bytes += vector_bytes(stored.packet) + layout_.signature_bytes;
  ledger_.set(edit.generation, bytes);
  return room;
}

void PacketStore::apply(const Edit& edit, const Room& room) const noexcept {
  List& list = *room.list;
  list.in_file = std::min(list.in_file, edit.kept);
  list.rest.resize(edit.kept - list.in_file);
  const auto move_payload = [&](Packet& packet, std::size_t row) {
    if (packet.payload != bytes_of(room.payloads.row(0, row)).data())
      codec_.read_payload(packet, room.payloads.row(0, row));
    packet.set_payload(room.payloads, 0, row);
  };
  for (std::size_t row = 0; row < list.rest.size(); ++row) move_payload(list.rest[row].packet, row);
  std::uint8_t* head = room.heads.data();
  for (const Packet* original : edit.packets) {
    Packet& packet = list.rest.emplace_back(*original, room.heads.storage).packet;
    packet.verdict = Verdict::kAccepted;
    move_payload(packet, list.rest.size() - 1);
    if (const std::size_t bytes = vector_bytes(packet); bytes > 0) {
      packet.coefficients = head;
      packet.coefficient_width = divide_up(packet.coefficient_bits, 8);
      repack(original->coefficients, original->coefficient_width, head, packet.coefficient_width,
             bytes / packet.coefficient_width);
      head += bytes;
    }
    packet.signature = head;
    head = std::copy_n(original->signature, layout_.signature_bytes, head);
  }
  list.payloads = room.payloads;
}

void PacketStore::edit(std::span<const Edit> edits) {
  if (edits.empty()) return;
  std::vector<Room> rooms;
  std::size_t packets = 0;
  for (const Edit& edit : edits) {
    rooms.push_back(make_room(edit));
    packets += edit.packets.size();
  }
  const std::function<void(std::size_t)> apply_one = [&](std::size_t i) { apply(edits[i], rooms[i]); };
  without_interruption(
      [&] { parallel_for(edits.size(), packets * layout_.payload_bytes() / 4 / edits.size(), apply_one); });
}

void PacketStore::erase(std::size_t generation) {
  file_.erase(generation);
  ledger_.erase(generation);
  lists_.erase(generation);
}

void PacketStore::write_out(std::size_t generation) {
  constexpr std::size_t kBytesAtOnce = std::size_t{1} << 20;
  List& list = lists_.at(generation);
  for_each_run(list.rest.size(), kBytesAtOnce / layout_.bytes(), [&](std::size_t first, std::size_t count) {
    const OwnedMatrices words = OwnedMatrices::on_host({1, count, layout_.words()}, kWordBits);
    const Rows rows = layout_.split(words.data, count);
    for (std::size_t i = 0; i < count; ++i) {
      const Packet& packet = list.rest[first + i].packet;
      codec_.read_coefficients(packet, rows.coefficients.row(0, i), rows.coefficients.words);
      codec_.read_payload(packet, rows.payloads.row(0, i));
      codec_.read_signature(packet, rows.signatures.row(0, i));
    }
    file_.write(generation, (list.in_file + first) * layout_.words(), words.all_words());
  });
  list = {.in_file = list.in_file + list.rest.size(), .rest = {}, .payloads = {}};
  ledger_.erase(generation);
}

void PacketStore::spill(std::size_t memory_bytes) {
  while (ledger_.total() > memory_bytes) write_out(ledger_.oldest());
}

void PacketStore::close() {
  lists_.clear();
  ledger_ = {};
  file_.close();
}

}  // namespace hashweave
