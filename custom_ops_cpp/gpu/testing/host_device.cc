// The host's imitation of a GPU, as strict as it can be.
#include <sys/mman.h>
#include <thrust/copy.h>
#include <thrust/sort.h>
#include <unistd.h>

#include <map>

#include "gpu/queue.h"
#include "gpu/testing/device.h"

namespace onnx_ops::gpu {
namespace {

class HostDevice final : public TestDevice {
 public:
  void* stream() override { return this; }

  // Full of junk, and followed by a page that is never accessible.
  void* allocate(size_t bytes) override {
    const size_t size = (bytes + page_ - 1) / page_ * page_;
    void* pages = mmap(nullptr, size + page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) fail("out of memory for ", bytes, " bytes");
    if (mprotect(pages, size, PROT_READ | PROT_WRITE) != 0) {
      munmap(pages, size + page_);
      fail("out of memory for ", bytes, " bytes");
    }
    std::memset(pages, 0x5a, size);
    mprotect(pages, size, PROT_NONE);
    void* memory = static_cast<char*>(pages) + (size - bytes) / kVectorBytes * kVectorBytes;
    mappings_[memory] = {pages, size};
    return memory;
  }

  void release(void* memory) override {
    const auto [pages, size] = mappings_.extract(memory).mapped();
    munmap(pages, size + page_);
  }

  void upload(void* device, const void* host, size_t bytes) override { copy(device, host, bytes); }
  void download(void* host, const void* device, size_t bytes) override {
    copy(host, device, bytes);
  }

  // A time on the host would say nothing of a GPU's.
  float milliseconds_of(const std::function<void()>& enqueue) override {
    enqueue();
    if (waits_ > 1) fail("the kernel waited for its stream ", waits_, " times");
    return std::numeric_limits<float>::quiet_NaN();
  }

  void protect(int protection) const {
    for (const auto& [memory, mapping] : mappings_)
      mprotect(mapping.first, mapping.second, protection);
  }

  void count_wait() { ++waits_; }

 private:
  void copy(void* target, const void* source, size_t bytes) {
    const DeviceAccess access(this);
    std::memcpy(target, source, bytes);
  }

  const size_t page_ = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  std::map<void*, std::pair<void*, size_t>> mappings_;
  int waits_ = 0;
};

HostDevice& device_of(void* stream) { return *static_cast<HostDevice*>(stream); }

}  // namespace

std::unique_ptr<TestDevice> TestDevice::open() { return std::make_unique<HostDevice>(); }

DeviceAccess::DeviceAccess(void* stream) : stream_(stream) {
  device_of(stream).protect(PROT_READ | PROT_WRITE);
}

DeviceAccess::~DeviceAccess() { device_of(stream_).protect(PROT_NONE); }

void Queue::sort(SortBuffer& keys, SortBuffer* payload, int64_t count, int bits) const {
  if (count == 0 || bits == 0) return;
  const DeviceAccess access(stream);
  const auto less = [unused = 64 - bits](uint64_t a, uint64_t b) {
    return a << unused < b << unused;
  };
  // As on a GPU, the result may move: a pointer taken before the sort is stale.
  const auto moved = [&](SortBuffer& buffer) {
    std::copy_n(buffer.data.get(), count, buffer.spare.get());
    buffer.data.swap(buffer.spare);
    return buffer.data.get();
  };
  uint64_t* first = moved(keys);
  if (payload) {
    thrust::stable_sort_by_key(thrust::host, first, first + count, moved(*payload), less);
  } else {
    thrust::stable_sort(thrust::host, first, first + count, less);
  }
}

void Queue::find_runs(const uint64_t* keys, int64_t count, int64_t* starts, int64_t* runs) const {
  const DeviceAccess access(stream);
  const thrust::counting_iterator<int64_t> first(0);
  *runs = thrust::copy_if(thrust::host, first, first + count, starts, StartsRun{keys}) - starts;
}

void Queue::fill(void* memory, uint8_t byte, int64_t bytes) const {
  const DeviceAccess access(stream);
  std::fill_n(static_cast<uint8_t*>(memory), bytes, byte);
}

void Queue::download(void* host, const void* device, int64_t bytes) const {
  device_of(stream).count_wait();
  device_of(stream).download(host, device, static_cast<size_t>(bytes));
}

}  // namespace onnx_ops::gpu
