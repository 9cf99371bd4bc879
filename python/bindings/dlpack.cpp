// An array's words as a DLPack tensor of uint32, whose last dimension runs over an element's words.
#include "bindings.hpp"

namespace hashweave::python {
namespace {

// The layouts of DLPack's ABI, version 1.
struct Tensor {
  void* data;
  std::int32_t device_type, device_id;
  std::int32_t dimensions;
  std::uint8_t type_code, type_bits;
  std::uint16_t type_lanes;
  std::int64_t *shape, *strides;
  std::uint64_t byte_offset;
};

struct Legacy {
  static constexpr const char* kName = "dltensor";
  static constexpr const char* kUsedName = "used_dltensor";

  Tensor tensor;
  void* context;
  void (*deleter)(Legacy*);
};

struct Versioned {
  static constexpr const char* kName = "dltensor_versioned";
  static constexpr const char* kUsedName = "used_dltensor_versioned";

  std::uint32_t major = 1, minor = 0;
  void* context;
  void (*deleter)(Versioned*);
  std::uint64_t flags;
  Tensor tensor;
};

constexpr std::uint8_t kSigned = 0;
constexpr std::uint8_t kUnsigned = 1;
constexpr std::uint64_t kReadOnly = 1;
constexpr std::uint64_t kCopied = 2;

bool runs_backwards(const Array& array) {
  for (std::size_t axis = 0; axis < array.shape().size(); ++axis) {
    if (array.strides()[axis] < 0 && array.shape()[axis] > 1 && array.size() > 0) return true;
  }
  return false;
}

// The array must not run backwards.
template <class Managed>
py::capsule export_as(const Array& array, std::pair<std::int32_t, std::int32_t> device, bool copied) {
  struct Export {
    Array array;
    std::vector<std::int64_t> shape, strides;
    Managed managed;
  };
  auto held = std::make_unique<Export>(Export{
      array, {array.shape().begin(), array.shape().end()}, {array.strides().begin(), array.strides().end()}, {}});
  // A dimension with one index takes no step, and consumers reject a negative stride even there.
  for (std::int64_t& stride : held->strides) stride = std::abs(stride);
  held->shape.push_back(array.ring().element_words());
  held->strides.push_back(1);
  Managed& managed = held->managed;
  managed.tensor = {array.share(),
                    device.first,
                    device.second,
                    static_cast<std::int32_t>(held->shape.size()),
                    kUnsigned,
                    kWordBits,
                    1,
                    held->shape.data(),
                    held->strides.data(),
                    0};
  managed.deleter = [](Managed* self) { delete static_cast<Export*>(self->context); };
  if constexpr (std::is_same_v<Managed, Versioned>) {
    managed.flags = (array.writable() ? 0 : kReadOnly) | (copied ? kCopied : 0);
  } else if (!array.writable()) {
    throw py::buffer_error("a read-only array can be shared only through DLPack 1.0 or later");
  }
  py::capsule capsule(&managed, Managed::kName, [](PyObject* self) {
    // A consumer renames the capsule when it takes the tensor over.
    if (PyCapsule_IsValid(self, Managed::kName) == 0) return;
    auto* const unused = static_cast<Managed*>(PyCapsule_GetPointer(self, Managed::kName));
    unused->deleter(unused);
  });
  managed.context = held.release();
  return capsule;
}

template <class Managed>
Array import_from(const Zmod& ring, py::capsule& capsule) {
  auto* const managed = capsule.get_pointer<Managed>();
  MemoryOptions options;
  if constexpr (std::is_same_v<Managed, Versioned>) {
    if (managed->major != 1) throw InputError("DLPack version " + std::to_string(managed->major) + " is not supported");
    options.writable = (managed->flags & kReadOnly) == 0;
  }
  const Tensor& tensor = managed->tensor;
  if ((tensor.type_code != kSigned && tensor.type_code != kUnsigned) || tensor.type_bits != kWordBits ||
      tensor.type_lanes != 1) {
    throw InputError("limbs must be uint32 or int32");
  }
  const std::int32_t last = tensor.dimensions - 1;
  if (last < 0 || tensor.shape[last] != ring.element_words()) {
    throw InputError("the last dimension must hold the " + std::to_string(ring.element_words()) +
                     " limbs of an element");
  }
  const Shape shape(tensor.shape, tensor.shape + last);
  if (tensor.strides != nullptr && std::ranges::count(shape, 0) == 0) {
    if (tensor.shape[last] > 1 && tensor.strides[last] != 1)
      throw InputError("an element's limbs must be adjacent in memory");
    options.strides.assign(tensor.strides, tensor.strides + last);
  }
  capsule.set_name(Managed::kUsedName);
  options.owner = std::shared_ptr<Managed>(managed, [](Managed* done) {
    if (done->deleter != nullptr)
      with_gil([](void* self) { static_cast<Managed*>(self)->deleter(static_cast<Managed*>(self)); }, done);
  });
  auto* const first = reinterpret_cast<Word*>(static_cast<char*>(tensor.data) + tensor.byte_offset);
  return without_gil([&] { return ring.view(first, shape, options); });
}

}  // namespace

void bind_dlpack(py::module_& module) {
  module.def(
      "to_dlpack", [](const Array& array, std::pair<std::int32_t, std::int32_t> device, bool versioned, bool copied) {
        return versioned ? export_as<Versioned>(array, device, copied) : export_as<Legacy>(array, device, copied);
      });
  module.def("runs_backwards", &runs_backwards);
  module.def("from_dlpack", [](const Zmod& ring, py::capsule capsule) {
    if (PyCapsule_IsValid(capsule.ptr(), Versioned::kName) != 0) return import_from<Versioned>(ring, capsule);
    if (PyCapsule_IsValid(capsule.ptr(), Legacy::kName) != 0) return import_from<Legacy>(ring, capsule);
    throw InputError("this is not an unused DLPack capsule");
  });
}

}  // namespace hashweave::python
