// Schemes written in Python, behind the C++ interface. The package's adapters have checked what they return.
#include "base/packing.hpp"
#include "bindings.hpp"
#include "schemes/equation.hpp"

namespace hashweave::python {
namespace {

py::list rows_as_ints(const Matrices& matrix) {
  py::list rows;
  for (std::size_t r = 0; r < matrix.rows; ++r) {
    py::list row(matrix.columns);
    for (std::size_t c = 0; c < matrix.columns; ++c) row[c] = to_int(bytes_of(matrix.element(0, r, c)));
    rows.append(row);
  }
  return rows;
}

void append(Bytes& list, const py::object& bytes) {
  std::ranges::copy(Buffer(bytes).bytes(), std::back_inserter(list));
}

class PythonPublisher final : public Publisher {
 public:
  PythonPublisher(const Object& scheme, const Publishing& job) : record_(job.record) {
    const py::gil_scoped_acquire locked;
    publisher_ = hold(scheme->attr("publisher")(to_python(job.key.derive("python", 64)), record_.layout.blocks,
                                                record_.layout.symbols));
    append(record_.public_key, publisher_->attr("public_key")());
  }

  // Python's integers take several times the memory.
  void add_blocks(const Matrices& blocks) override {
    for_each_run(blocks.rows, (std::size_t{1} << 16) / blocks.columns, [&](std::size_t first, std::size_t count) {
      const py::gil_scoped_acquire locked;
      append(record_.public_values, publisher_->attr("add_blocks")(rows_as_ints(blocks.row_range(first, count))));
    });
  }

  void sign() override {
    const py::gil_scoped_acquire locked;
    append(record_.block_signatures, publisher_->attr("sign")(to_python(record_.id), record_.layout.total_blocks()));
  }

 private:
  ManifestRecord& record_;
  Object publisher_;
};

class PythonVerifier final : public Verifier {
 public:
  PythonVerifier(const Object& scheme, const ManifestRecord& record, const Setting& setting)
      : layout_(record.layout), ring_(*setting.ring) {
    const py::gil_scoped_acquire locked;
    signature_bytes_ = scheme->attr("signature_bytes").cast<std::size_t>();
    verifier_ =
        hold(scheme->attr("verifier")(to_python(record.id), layout_.blocks, layout_.symbols, layout_.total_blocks(),
                                      to_python(record.public_key), to_python(record.public_values)));
  }

  std::vector<bool> judge(Device device, const Claims& claims) override {
    const OwnedMatrices payloads = sum_of_terms(device, ring_, claims, claims.payloads);
    const py::gil_scoped_acquire locked;
    std::vector<py::dict> coefficients(claims.size());
    for (std::size_t term = 0; term < claims.terms.size(); ++term) {
      const auto [claim, generation] = claims.terms[term];
      coefficients[claim][py::int_(generation)] =
          rows_as_ints(claims.coefficients.row_range(term, 1).column_range(0, layout_.blocks_in(generation)))[0];
    }
    return verifier_->attr("judge")(rows_as_ints(payloads), coefficients, as_bytes(claims.signatures))
        .cast<std::vector<bool>>();
  }

  [[nodiscard]] std::size_t signature_bytes() const override { return signature_bytes_; }

  std::vector<bool> screen(const Matrices& signatures) override {
    const py::gil_scoped_acquire locked;
    return verifier_->attr("screen")(as_bytes(signatures)).cast<std::vector<bool>>();
  }

  void combine(Device /*device*/, const Matrices& weights, const Matrices& signatures, const Matrices& out) override {
    const py::gil_scoped_acquire locked;
    for (std::size_t m = 0; m < out.count; ++m) {
      const py::object combined =
          verifier_->attr("combine")(rows_as_ints(weights.matrices(m, 1)), as_bytes(signatures.matrices(m, 1)));
      unpack(Buffer(combined).bytes(), signature_bytes_, out.at(m), out.words);
    }
  }

 private:
  [[nodiscard]] py::list as_bytes(const Matrices& signatures) const {
    py::list list;
    for (std::size_t r = 0; r < signatures.rows; ++r)
      list.append(to_python(bytes_of(signatures.row(0, r)).first(signature_bytes_)));
    return list;
  }

  const Layout& layout_;
  const CodingRing& ring_;
  std::size_t signature_bytes_ = 0;
  Object verifier_;
};

}  // namespace

void bind_schemes(py::module_& module) {
  module.def("scheme_names", &scheme_names);
  module.def("register_scheme", [](const std::string& name, const Natural& order, py::object adapter) {
    const Object scheme = hold(std::move(adapter));
    register_scheme({name, fixed_order_parameters(order), GeneratorMode::kKeyed,
                     [=](const Publishing& job) { return std::make_unique<PythonPublisher>(scheme, job); },
                     [=](const ManifestRecord& record, const Setting& setting) {
                       return std::make_unique<PythonVerifier>(scheme, record, setting);
                     }});
  });

  py::class_<Key>(module, "Key")
      .def_static(
          "generate",
          [](const std::string& scheme, std::optional<unsigned> modulus_bits, bool allow_weak) {
            return Key::generate(scheme, {modulus_bits, AllowWeak{allow_weak}});
          },
          WithoutGil())
      .def_static("load", py::overload_cast<const Source&>(&Key::load), WithoutGil())
      .def(
          "save", [](const Key& key, const std::string& path) { key.save(path); }, WithoutGil())
      .def_property_readonly("scheme", &Key::scheme)
      .def_property_readonly("signer", &Key::signer)
      .def_property_readonly("modulus_bits", &Key::modulus_bits);
}

}  // namespace hashweave::python
