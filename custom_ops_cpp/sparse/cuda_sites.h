// Sites in device memory.
#pragma once

#include "gpu/queue.h"
#include "sparse/sites.h"

namespace onnx_ops::sparse {

// What the host learns from the device, in one copy. Filled with ones, it means no bad row.
struct Report {
  uint64_t first_bad_row;
  int64_t runs;
};

// Either index type, told apart at run time to halve the number of kernels.
struct DeviceSites {
  DeviceSites(const Sites& sites, const Grid& grid, Report* report)
      : data(sites.data), wide(sites.type == DType::kInt64), grid(grid), report(report) {}

  // False, and reported, for a site outside the grid.
  ONNX_OPS_HOST_DEVICE bool read(int64_t row, int64_t (&site)[4]) const {
    ONNX_OPS_UNROLL
    for (int axis = 0; axis < 4; ++axis) {
      const int64_t i = 4 * row + axis;
      site[axis] =
          wide ? static_cast<const int64_t*>(data)[i] : static_cast<const int32_t*>(data)[i];
    }
    if (grid.holds(site)) return true;
    gpu::atomic_min(report->first_bad_row, static_cast<uint64_t>(row));
    return false;
  }

  const void* data;
  bool wide;
  Grid grid;
  Report* report;
};

inline Scratch<Report> blank_report(const gpu::Queue& queue) {
  auto report = queue.context.scratch<Report>(1);
  queue.fill(report.get(), 0xff, sizeof(Report));
  return report;
}

// Waits for the stream, and fails if a site was outside the grid.
inline Report await_report(const gpu::Queue& queue, const Sites& sites, const DeviceSites& device) {
  Report report;
  queue.download(&report, device.report, sizeof(report));
  if (report.first_bad_row == UINT64_MAX) return report;
  const auto row = static_cast<int64_t>(report.first_bad_row);
  Shape coordinates;
  sites.visit([&]<class Index>(const Index* indices) {
    Index site[4];
    queue.download(site, indices + 4 * row, sizeof(site));
    coordinates.assign(site, site + 4);
  });
  fail_outside(sites.name, row, coordinates, device.grid);
}

}  // namespace onnx_ops::sparse
