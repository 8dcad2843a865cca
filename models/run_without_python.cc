// Runs a model with one float input on the numbers 0, 1, 2, ... and prints its first output:
//   run_without_python LIBRARY MODEL.onnx DIM...
#include <onnxruntime_cxx_api.h>

#include <iostream>
#include <numeric>
#include <string>
#include <vector>

int main(int argc, char** argv) try {
  if (argc < 3) {
    std::cerr << "usage: " << argv[0] << " LIBRARY MODEL.onnx DIM...\n";
    return 2;
  }
  Ort::Env env;
  Ort::SessionOptions options;
  options.RegisterCustomOpsLibrary(argv[1]);
  Ort::Session session(env, argv[2], options);

  std::vector<int64_t> shape;
  for (int i = 3; i < argc; ++i) shape.push_back(std::stoll(argv[i]));
  Ort::AllocatorWithDefaultOptions allocator;
  auto input = Ort::Value::CreateTensor<float>(allocator, shape.data(), shape.size());
  float* x = input.GetTensorMutableData<float>();
  std::iota(x, x + input.GetTensorTypeAndShapeInfo().GetElementCount(), 0.0f);

  const auto input_name = session.GetInputNameAllocated(0, allocator);
  const auto output_name = session.GetOutputNameAllocated(0, allocator);
  const char* inputs[] = {input_name.get()};
  const char* outputs[] = {output_name.get()};
  const auto results = session.Run(Ort::RunOptions{}, inputs, &input, 1, outputs, 1);

  const float* y = results[0].GetTensorData<float>();
  const size_t count = results[0].GetTensorTypeAndShapeInfo().GetElementCount();
  for (size_t i = 0; i < count; ++i) std::cout << y[i] << '\n';
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
