#include <deque>

#include "base/memory.hpp"
#include "bindings.hpp"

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

// The earlier packets are moved into the result.
template <class Sender>
Packets packets_of(Sender& sender, std::size_t begin, std::size_t end, Count count, Packets* earlier) {
  return sender.packets({begin, end}, count, earlier != nullptr ? std::move(*earlier) : Packets());
}

py::bytes whole_file(const Decoder& decoder) {
  without_gil([&] { decoder.require_readable(); });
  const py::bytes file(nullptr, decoder.manifest().size());
  const std::span bytes(reinterpret_cast<std::uint8_t*>(PyBytes_AsString(file.ptr())), decoder.manifest().size());
  ask_for_huge_pages(bytes.data(), bytes.size());
  without_gil([&] { decoder.read_into(bytes); });
  return file;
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
        return generation ? to_python(without_gil([&] { return decoder.read(*generation); })) : whole_file(decoder);
      });
}

}  // namespace

void bind_coding(py::module_& module) {
  bind_manifest(module);
  bind_coders(module);
}

}  // namespace hashweave::python
