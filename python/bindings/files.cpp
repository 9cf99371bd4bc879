// Sources, outputs, packets, and the jobs on whole files.
#include "base/locks.hpp"
#include "base/memory.hpp"
#include "bindings.hpp"
#include "format/packet_format.hpp"

namespace hashweave::python {
namespace {

std::shared_ptr<const Buffer> writable_buffer(py::handle object) {
  return std::make_shared<const Buffer>(object, PyBUF_WRITABLE);
}

std::span<std::uint8_t> at_address(std::uintptr_t address, std::size_t size) {
  return {reinterpret_cast<std::uint8_t*>(address), size};  // NOLINT(performance-no-int-to-ptr)
}

// Paths arrive as the bytes that os.fsencode gives.
void bind_sources_and_outputs(py::module_& module) {
  py::class_<Source>(module, "Source")
      .def_static(
          "file", [](const std::string& path) { return Source::file(path); }, WithoutGil())
      .def_static("descriptor", &Source::descriptor)
      .def_static("memory",
                  [](py::handle bytes) {
                    const auto buffer = std::make_shared<const Buffer>(bytes);
                    return Source::memory(buffer->bytes(), buffer);
                  })
      .def_static("on_device",
                  [](Device device, std::uintptr_t address, std::size_t size, py::object owner) {
                    const Object held = hold(std::move(owner));
                    return without_gil([&] { return device_source(device, at_address(address, size), held); });
                  })
      .def_property_readonly("size", &Source::size);

  py::class_<Output>(module, "Output")
      .def_static(
          "file", [](const std::string& path) { return Output::file(path); }, WithoutGil())
      .def_static(
          "resumable_file", [](const std::string& path, const Digest& id) { return Output::resumable_file(path, id); },
          WithoutGil())
      .def_static("descriptor", &Output::descriptor)
      .def_static("memory",
                  [](py::handle bytes) {
                    const auto buffer = writable_buffer(bytes);
                    return Output::memory(buffer->writable(), buffer);
                  })
      .def_static("on_device",
                  [](Device device, std::uintptr_t address, std::size_t size, py::object owner) {
                    const Object held = hold(std::move(owner));
                    return without_gil([&] { return device_output(device, at_address(address, size), held); });
                  })
      .def_property_readonly("journal", [](const Output& output) { return py::bytes(output.journal().string()); })
      .def_property_readonly("draft", [](const Output& output) { return py::bytes(output.draft().string()); })
      .def("append",
           [](const Output& output, py::handle bytes) {
             const Buffer buffer(bytes);
             without_gil([&] { output.append(buffer.bytes()); });
           })
      .def("commit", &Output::commit, py::arg("size") = py::none(), WithoutGil())
      .def("discard", &Output::discard, WithoutGil());
}

// A scanner on a source. Threads that share one each get different packets.
struct Reader : PacketScanner {
  Reader(Manifest manifest, Source its_source) : PacketScanner(std::move(manifest)), source(std::move(its_source)) {}

  // The packets that up to `size` more bytes complete, and whether the source has ended.
  std::pair<Packets, bool> read(std::size_t size) {
    const std::scoped_lock lock(mutex);
    std::optional<Packets> packets = ended ? Packets() : feed(source, size);
    if (!ended) bytes_read = bytes_fed();
    ended = ended || !packets;
    return {packets ? std::move(*packets) : finish(), ended};
  }

  Source source;
  std::atomic<std::uint64_t> bytes_read = 0;
  bool ended = false;
  InterruptibleMutex mutex;
};

void bind_packets(py::module_& module) {
  py::class_<Packets>(module, "Packets", py::buffer_protocol())
      .def(py::init([](const py::iterable& items) {
        Packets packets;
        for (const py::handle item : items) packets.push_back(Buffer(item).bytes());
        return packets;
      }))
      .def_static("view",
                  [](py::handle bytes) {
                    const auto buffer = std::make_shared<const Buffer>(bytes);
                    return Packets::view(buffer->bytes(), buffer);
                  })
      .def_static(
          "read",
          [](const Source& source) {
            const OwnedBytes copy = OwnedBytes::allocate(source.size().value_or(0));
            return Packets::view(copy.first(source.read(0, copy)), copy.storage);
          },
          WithoutGil())
      .def_static("into",
                  [](py::handle bytes) {
                    const auto buffer = writable_buffer(bytes);
                    return Packets::into(buffer->writable(), buffer);
                  })
      .def("__len__", &Packets::size)
      .def("generations", &Packets::generations, WithoutGil())
      .def("claimed_generations",
           [](const Packets& packets) {
             std::vector<std::size_t> generations;
             for (const ByteView packet : packets.views())
               generations.push_back(PacketHeader::read_unchecked(packet).generation);
             return generations;
           })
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
      .def("places",
           [](const Reader& reader) {
             std::vector<std::tuple<std::uint64_t, std::size_t, std::size_t>> places;
             for (const auto [offset, size, generation] : reader.places())
               places.emplace_back(offset, size, generation);
             return places;
           })
      .def_property_readonly("reach", &Reader::reach)
      .def_property_readonly("bytes_read", [](const Reader& reader) { return reader.bytes_read.load(); })
      .def_property_readonly("diagnosis", &Reader::diagnosis)
      .def_property_readonly("foreign_packets", &Reader::foreign_packets)
      .def_property_readonly("skipped_bytes", &Reader::skipped_bytes);
}

void bind_jobs(py::module_& module) {
  py::class_<FileOptions>(module, "FileOptions")
      .def(py::init([](Device device, std::optional<std::uint64_t> seed, decltype(FileOptions::packets_for) packets_for,
                       decltype(FileOptions::progress) progress, std::size_t batch_bytes) {
        return FileOptions{{device, seed}, std::move(packets_for), std::move(progress), batch_bytes};
      }));
  py::class_<Intake>(module, "Intake")
      .def_property_readonly("counts", [](const Intake& intake) { return intake.verdicts.counts; })
      .def_readonly("skipped_bytes", &Intake::skipped_bytes)
      .def_property_readonly("diagnosis", [](const Intake& intake) { return py::bytes(intake.diagnosis); });

  module.def("encoding_runs", [](const Manifest& manifest, const FileOptions& options) {
    std::vector<std::pair<std::size_t, std::size_t>> runs;
    for (const auto [begin, end] : encoding_runs(manifest, options)) runs.emplace_back(begin, end);
    return runs;
  });
  module.def(
      "encode_file",
      [](const Manifest& manifest, const Source& source, const Output& output, const FileOptions& options,
         bool systematic) {
        encode_file(manifest, source, output, options,
                    systematic ? Encoder::Mode::kSystematic : Encoder::Mode::kRandom);
      },
      WithoutGil());
  module.def("recode_files", &recode_files, WithoutGil());
  module.def("verify_files", &verify_files, WithoutGil());
  module.def("decode_files", &decode_files, WithoutGil());
}

}  // namespace

void bind_files(py::module_& module) {
  bind_sources_and_outputs(module);
  bind_packets(module);
  bind_jobs(module);
}

}  // namespace hashweave::python
