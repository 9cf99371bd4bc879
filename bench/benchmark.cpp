#include "bench/benchmark.hpp"

#include <chrono>
#include <iomanip>
#include <sstream>
#include <utility>

#include "bench/workloads.hpp"
#include "cuda/backend.hpp"
#include "format/layout.hpp"

namespace hashweave::bench {
namespace {

constexpr std::size_t kMinRuns = 3;
constexpr std::size_t kMaxRuns = 200;
constexpr std::size_t kMaxWorkloadBytes = std::size_t{512} << 20;

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

struct Measurement {
  std::size_t count, bytes;
  double setup_seconds;
  std::vector<double> runs;  // ascending

  [[nodiscard]] double median() const { return runs[runs.size() / 2]; }
  [[nodiscard]] double bytes_per_second() const { return static_cast<double>(bytes) / median(); }
};

Measurement measure(const Operation& operation, const Options& options, const Group& group, Device device) {
  std::function<Workload(std::size_t)> make;
  const double setup_seconds = seconds_of([&] { make = operation.prepare(options, group, device); });
  std::size_t count = options.count == 0 ? operation.min_count : options.count;
  Workload workload = make(count);
  // These runs also warm the device up.
  const auto is_short = [&] { return seconds_of(workload.run) < options.seconds / 10; };
  while (is_short() && options.count == 0 && count < operation.max_count && 4 * workload.bytes <= kMaxWorkloadBytes) {
    workload = {};
    workload = make(count *= 4);
  }
  Measurement result{count, workload.bytes, setup_seconds, {}};
  for (double spent = 0; result.runs.size() < kMinRuns || (spent < options.seconds && result.runs.size() < kMaxRuns);) {
    spent += result.runs.emplace_back(seconds_of(workload.run));
  }
  std::ranges::sort(result.runs);
  if (!workload.check()) throw DeviceError(operation.name + " gave a wrong result on " + device.name());
  return result;
}

std::vector<Operation> chosen_operations(const std::vector<std::string>& names) {
  std::vector<Operation> all = coding_operations();
  std::ranges::copy(number_operations(), std::back_inserter(all));
  std::vector<Operation> chosen;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(all, name, &Operation::name);
    if (found == all.end()) {
      std::string known;
      for (const Operation& operation : all) known += (known.empty() ? "" : ", ") + operation.name;
      throw InputError(known.insert(0, "unknown operation '" + name + "': choose from "));
    }
    chosen.push_back(*found);
  }
  return names.empty() ? all : chosen;
}

// The reference comes first, since the others are compared with it.
std::vector<Device> chosen_devices(const std::vector<std::string>& names) {
  std::vector<Device> chosen{"reference"};
  for (const std::string& name : names.empty() ? devices() : names) {
    if (std::ranges::find(chosen, Device(name)) == chosen.end()) chosen.emplace_back(name);
  }
  return chosen;
}

void write_device(std::ostream& json, Device device) {
  const std::string name = device.name();
  json << "{\"name\": " << std::quoted(name) << ", \"hardware\": " << std::quoted(device.description())
       << ", \"rates\": [";
  if (name.starts_with("cuda:")) {
    const char* separator = "";
    for (const auto& [what, value, unit] : cuda::measure_card(std::stoi(name.substr(name.find(':') + 1)))) {
      json << std::exchange(separator, ", ") << "{\"name\": " << std::quoted(what) << ", \"value\": " << value
           << ", \"unit\": " << std::quoted(unit) << "}";
    }
  }
  json << "]}";
}

}  // namespace

std::string run(const Options& options) {
  const Group group(options.group, AllowWeak::kYes);
  Layout{0, options.blocks, options.symbols, 1}.check_limits();
  if (options.bits < 2 || options.bits > kMaxModulusBits)
    throw InputError("bits must be from 2 to " + std::to_string(kMaxModulusBits));
  const std::vector<Operation> operations = chosen_operations(options.operations);
  const std::vector<Device> devices = chosen_devices(options.devices);

  std::ostringstream json;
  json.imbue(std::locale::classic());
  json << "{\n  \"group\": " << std::quoted(group.name()) << ",\n  \"blocks\": " << options.blocks
       << ",\n  \"symbols\": " << options.symbols << ",\n  \"bits\": " << options.bits << ",\n  \"devices\": [";
  for (const Device& device : devices) {
    json << (device == devices.front() ? "\n    " : ",\n    ");
    write_device(json, device);
  }
  json << "\n  ],\n  \"results\": [";
  std::size_t done = 0;
  for (const Operation& operation : operations) {
    double reference_rate = 0;
    for (const Device& device : devices) {
      if (options.progress) options.progress(done, operations.size() * devices.size());
      // The reference takes as long for each of many as for one, and that is long.
      Options sized = options;
      if (device == devices.front()) sized.count = std::min(options.count, operation.min_count);
      const Measurement result = measure(operation, sized, group, device);
      if (device == devices.front()) reference_rate = result.bytes_per_second();
      json << (done++ == 0 ? "\n    " : ",\n    ") << "{\"operation\": " << std::quoted(operation.name)
           << ", \"device\": " << std::quoted(device.name()) << ", \"count\": " << result.count
           << ", \"unit\": " << std::quoted(operation.unit) << ", \"bytes\": " << result.bytes
           << ", \"runs\": " << result.runs.size() << ", \"median_seconds\": " << result.median()
           << ", \"min_seconds\": " << result.runs.front() << ", \"max_seconds\": " << result.runs.back()
           << ", \"setup_seconds\": " << result.setup_seconds << ", \"bytes_per_second\": " << result.bytes_per_second()
           << ", \"times_reference\": " << result.bytes_per_second() / reference_rate << "}";
    }
  }
  json << "\n  ]\n}\n";
  return json.str();
}

}  // namespace hashweave::bench
