// A node's attributes and constant inputs, read from onnxruntime.
#pragma once

#include "adapter/api.h"
#include "core/operator.h"

namespace onnx_ops::adapter {

class OrtNodeView final : public Node {
 public:
  OrtNodeView(const OrtKernelInfo* info, Isa isa) : info_(info), isa_(isa) {}

  std::optional<int64_t> integer(const char* name) const override {
    if (!has(name, "an integer")) return std::nullopt;
    return info_.GetAttribute<int64_t>(name);
  }

  std::optional<std::vector<int64_t>> integers(const char* name) const override {
    if (!has(name, "a list of integers")) return std::nullopt;
    return info_.GetAttributes<int64_t>(name);
  }

  std::optional<float> real(const char* name) const override {
    if (!has(name, "a float")) return std::nullopt;
    return info_.GetAttribute<float>(name);
  }

  std::optional<std::vector<float>> reals(const char* name) const override {
    if (!has(name, "a list of floats")) return std::nullopt;
    return info_.GetAttributes<float>(name);
  }

  std::optional<std::string> text(const char* name) const override {
    if (!has(name, "a string")) return std::nullopt;
    return info_.GetAttribute<std::string>(name);
  }

  std::optional<Tensor> constant_input(size_t index) const override {
    if (index >= info_.GetInputCount()) return std::nullopt;
    int is_constant = 0;
    const auto value = info_.GetTensorConstantInput(index, &is_constant);
    if (!is_constant) return std::nullopt;
    return view_of(value);
  }

  Isa isa() const override { return isa_; }

 private:
  static constexpr std::string_view kEmptyList = "an empty list";

  // The API reports an absent attribute and one of another type alike, so try each type.
  std::string_view type_of(const char* name) const {
    const OrtApi& api = Ort::GetApi();
    const auto ok = [](OrtStatus* status) { return Ort::Status(status).IsOK(); };
    int64_t whole;
    float real;
    size_t size = 0;
    if (ok(api.KernelInfoGetAttribute_int64(info_, name, &whole))) return "an integer";
    if (ok(api.KernelInfoGetAttribute_float(info_, name, &real))) return "a float";
    if (ok(api.KernelInfoGetAttribute_string(info_, name, nullptr, &size))) return "a string";
    const bool reals = ok(api.KernelInfoGetAttributeArray_float(info_, name, nullptr, &size));
    if (reals && size > 0) return "a list of floats";
    const bool wholes = ok(api.KernelInfoGetAttributeArray_int64(info_, name, nullptr, &size));
    if (wholes && size > 0) return "a list of integers";
    if (reals || wholes) return kEmptyList;
    return "";
  }

  bool has(const char* name, std::string_view expected) const {
    const auto found = type_of(name);
    if (found == kEmptyList && expected.starts_with("a list")) return true;
    if (!found.empty() && found != expected) {
      fail("attribute ", name, " must be ", expected, ", got ", found);
    }
    return !found.empty();
  }

  Ort::ConstKernelInfo info_;
  Isa isa_;
};

}  // namespace onnx_ops::adapter
