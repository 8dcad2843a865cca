// onnxruntime's C++ API, bound at load time so that the library links nothing.
#pragma once

#define ORT_API_MANUAL_INIT
#include <onnxruntime_cxx_api.h>

#include <exception>
#include <string>

#include "core/tensor.h"

namespace onnx_ops::adapter {

// Asking for this version, whatever the headers, keeps one build working from onnxruntime 1.20 on.
constexpr uint32_t kApiVersion = 20;
static_assert(ORT_API_VERSION >= kApiVersion, "the onnxruntime headers must be 1.20 or later");

inline Tensor view_of(Ort::ConstValue value) {
  const auto info = value.GetTensorTypeAndShapeInfo();
  return {static_cast<DType>(info.GetElementType()), info.GetShape(), value.GetTensorRawData()};
}

// No exception may cross into the runtime.
template <class Function>
OrtStatus* status_of(const std::string& subject, const Function& function) {
  try {
    function();
    return nullptr;
  } catch (const std::exception& error) {
    return Ort::GetApi().CreateStatus(ORT_INVALID_ARGUMENT,
                                      (subject + ": " + error.what()).c_str());
  }
}

}  // namespace onnx_ops::adapter
