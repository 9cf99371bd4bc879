#include <deque>

#include "base/locks.hpp"
#include "bindings.hpp"
#include "format/packet_format.hpp"

namespace hashweave::python {
namespace {

using Count = std::optional<std::size_t>;
using Seed = std::optional<std::uint64_t>;

template <class Judge>
auto with_views(py::handle packets, const Judge& judge) {
  std::deque<Buffer> buffers;
  std::vector<ByteView> views;
  if (py::isinstance<Packets>(packets)) {
    views = packets.cast<const Packets&>().views();
  } else {
    for (const py::handle packet : packets) views.push_back(buffers.emplace_back(packet).bytes());
  }
  return without_gil([&] { return judge(views); });
}

// Verdicts go back as one byte each.
template <class Judge>
py::bytes judged(py::handle packets, const Judge& judge) {
  const std::vector<Verdict> verdicts = with_views(packets, judge);
  return {reinterpret_cast<const char*>(verdicts.data()), verdicts.size()};
}

// Paths arrive as the bytes that os.fsencode gives.
void bind_files(py::module_& module) {
  py::class_<Source>(module, "Source")
      .def_static(
          "file", [](const std::string& path) { return Source::file(path); }, WithoutGil())
      .def_static("descriptor", &Source::descriptor)
      .def_static("memory",
                  [](py::handle bytes) {
                    const auto buffer = std::make_shared<const Buffer>(bytes);
                    return Source::memory(buffer->bytes(), buffer);
                  })
      .def_property_readonly("size", &Source::size);

  py::class_<Output>(module, "Output")
      .def_static(
          "file", [](const std::string& path) { return Output::file(path); }, WithoutGil())
      .def_static(
          "resumable_file", [](const std::string& path, const Digest& id) { return Output::resumable_file(path, id); },
          WithoutGil())
      .def_static("descriptor", &Output::descriptor)
      .def_property_readonly("journal", [](const Output& output) { return py::bytes(output.journal().string()); })
      .def_property_readonly("draft", [](const Output& output) { return py::bytes(output.draft().string()); })
      .def_property_readonly("directory", [](const Output& output) { return py::bytes(output.directory().string()); })
      .def("append",
           [](const Output& output, py::handle bytes) {
             const Buffer buffer(bytes);
             without_gil([&] { output.append(buffer.bytes()); });
           })
      .def("commit", &Output::commit, py::arg("size") = py::none(), WithoutGil())
      .def("discard", &Output::discard, WithoutGil());
}

void bind_manifest(py::module_& module) {
  py::class_<Manifest>(module, "Manifest")
      .def_static(
          "load",
          [](const Source& source, std::optional<Digest> id, std::optional<SigningKey> signer, bool allow_weak) {
            return Manifest::load(source, {id, signer, AllowWeak{allow_weak}});
          },
          WithoutGil())
      .def_static(
          "join", [](const std::vector<Manifest>& pieces) { return Manifest::join(pieces); }, WithoutGil())
      .def("to_bytes",
           [](const Manifest& manifest) { return to_python(without_gil([&] { return manifest.to_bytes(); })); })
      .def(
          "save", [](const Manifest& manifest, const std::string& path) { manifest.save(path); }, WithoutGil())
      .def("sign", py::overload_cast<const Key&>(&Manifest::sign, py::const_), WithoutGil())
      .def("sign", py::overload_cast<const SigningKey&>(&Manifest::sign, py::const_), WithoutGil())
      .def("for_receivers", &Manifest::for_receivers, WithoutGil())
      .def("validate", &Manifest::validate, WithoutGil())
      .def("blocks_in", &Manifest::blocks_in)
      .def_property_readonly("id", &Manifest::id)
      .def_property_readonly("signer", &Manifest::signer)
      .def_property_readonly("scheme", &Manifest::scheme)
      .def_property_readonly("group", &Manifest::group, py::return_value_policy::copy)
      .def_property_readonly("modulus_bits", &Manifest::modulus_bits)
      .def_property_readonly("depth", &Manifest::depth)
      .def_property_readonly("public_key_bytes", &Manifest::public_key_bytes)
      .def_property_readonly("signature_bytes", &Manifest::signature_bytes)
      .def_property_readonly("max_packet_bytes", &Manifest::max_packet_bytes)
      .def_property_readonly("size", &Manifest::size)
      .def_property_readonly("generations", &Manifest::generations)
      .def_property_readonly("blocks", &Manifest::blocks)
      .def_property_readonly("symbols", &Manifest::symbols)
      .def_property_readonly("symbol_bytes", &Manifest::symbol_bytes);

  module.def(
      "publish",
      [](const Source& source, const std::optional<Group>& group, const std::optional<std::string>& scheme,
         std::size_t blocks, Count symbols, Device device, const std::function<void(std::uint64_t)>& progress,
         const std::optional<Key>& key, Count symbol_bytes, std::optional<unsigned> depth,
         std::optional<unsigned> modulus_bits, bool allow_weak) {
        return publish(source, {group, scheme, blocks, symbols, device, progress, key, symbol_bytes, depth,
                                modulus_bits, AllowWeak{allow_weak}});
      },
      WithoutGil());
}

// A scanner on a source. Threads that share one each get different packets.
struct Reader : PacketScanner {
  Reader(Manifest manifest, Source its_source) : PacketScanner(std::move(manifest)), source(std::move(its_source)) {}

  // The packets that up to `size` more bytes complete, and the count of those bytes.
  std::pair<Packets, std::size_t> read(std::size_t size) {
    const std::scoped_lock lock(mutex);
    const auto piece = std::make_unique_for_overwrite<std::uint8_t[]>(size);
    const std::size_t count = source.read(bytes_read, {piece.get(), size}, Source::Wait::kForSome);
    bytes_read += count;
    if (count == 0 && size > 0) return {finish(), 0};
    Packets packets = feed({piece.get(), count});
    const bool paused = count < size && !source.size();
    if (const Packets last = paused ? flush() : Packets(); last.size() > 0) packets.push_back(last[0]);
    return {std::move(packets), count};
  }

  Source source;
  std::atomic<std::uint64_t> bytes_read = 0;
  InterruptibleMutex mutex;
};

void bind_packets(py::module_& module) {
  py::class_<Packets>(module, "Packets", py::buffer_protocol())
      .def(py::init([](const py::iterable& items) {
        Packets packets;
        for (const py::handle item : items) packets.push_back(Buffer(item).bytes());
        return packets;
      }))
      .def("__len__", &Packets::size)
      .def("generations", &Packets::generations, WithoutGil())
      .def("__getitem__", [](const Packets& packets, std::size_t index) { return to_python(packets[index]); })
      .def_buffer(
          [](const Packets& packets) { return py::buffer_info(packets.bytes().data(), std::ssize(packets.bytes())); });

  module.def("holds_several_packets", [](py::handle object) {
    const Buffer buffer(object);
    const ByteView bytes = buffer.bytes();
    const std::optional<PacketHeader> first = PacketHeader::read(bytes);
    return first && first->packet_bytes() < bytes.size() && PacketHeader::read(bytes.subspan(first->packet_bytes()));
  });

  py::class_<Reader>(module, "PacketReader")
      .def(py::init<Manifest, Source>())
      .def("read", &Reader::read, WithoutGil())
      .def_property_readonly("bytes_read", [](const Reader& reader) { return reader.bytes_read.load(); })
      .def_property_readonly("diagnosis", &Reader::diagnosis)
      .def_property_readonly("foreign_packets", &Reader::foreign_packets)
      .def_property_readonly("skipped_bytes", &Reader::skipped_bytes);
}

template <class Sender>
Packets packets_of(Sender& sender, std::size_t begin, std::size_t end, Count count) {
  return sender.packets({begin, end}, count);
}

void bind_coders(py::module_& module) {
  py::class_<Encoder>(module, "Encoder")
      .def(py::init([](const Manifest& manifest, const Source& source, Device device, Seed seed, bool systematic) {
        return Encoder(manifest, source, {device, seed},
                       systematic ? Encoder::Mode::kSystematic : Encoder::Mode::kRandom);
      }))
      .def("packets", &packets_of<Encoder>, WithoutGil())
      .def(
          "validate", [](Encoder& encoder, std::size_t begin, std::size_t end) { encoder.validate({begin, end}); },
          WithoutGil());

  module.def("verify", [](const Manifest& manifest, Device device, py::handle packets) {
    return judged(packets, [&](const auto& views) { return verify(manifest, views, device); });
  });

  py::class_<Receiver>(module, "Receiver")
      .def("add",
           [](Receiver& receiver, py::handle packets) {
             return judged(packets, [&](const auto& views) { return receiver.add(views); });
           })
      .def("offer",
           [](Receiver& receiver, py::handle packets) {
             return with_views(packets, [&](const auto& views) { return receiver.offer(views).counts; });
           })
      .def(
          "flush", [](Receiver& receiver) { return receiver.flush().counts; }, WithoutGil())
      .def("packets", &packets_of<Receiver>, WithoutGil())
      .def("rank", &Receiver::rank, WithoutGil())
      .def("snapshot", &Receiver::snapshot, WithoutGil())
      .def("take_filled", &Receiver::take_filled, WithoutGil());

  py::class_<SpillOptions>(module, "SpillOptions").def(py::init([](Count memory_bytes, const std::string& directory) {
    return SpillOptions{memory_bytes.value_or(SpillOptions().memory_bytes), directory};
  }));

  py::class_<Recoder, Receiver>(module, "Recoder")
      .def(py::init([](const Manifest& manifest, Device device, Seed seed, const SpillOptions& spilling) {
        return without_gil([&] { return Recoder(manifest, {device, seed}, spilling); });
      }))
      .def("release", &Recoder::release, WithoutGil());

  py::class_<Decoder, Receiver>(module, "Decoder")
      .def(py::init([](const Manifest& manifest, const std::optional<Output>& output, Device device,
                       const SpillOptions& spilling) {
        return without_gil([&] {
          return output ? Decoder(manifest, *output, device, spilling) : Decoder(manifest, device, spilling);
        });
      }))
      .def("complete", &Decoder::complete, WithoutGil())
      .def("close", &Decoder::close, WithoutGil())
      .def("read", [](const Decoder& decoder, Count generation) {
        return to_python(without_gil([&] { return generation ? decoder.read(*generation) : decoder.read(); }));
      });
}

}  // namespace

void bind_coding(py::module_& module) {
  bind_files(module);
  bind_manifest(module);
  bind_packets(module);
  bind_coders(module);
}

}  // namespace hashweave::python
