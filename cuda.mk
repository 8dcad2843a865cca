# Checks of the CUDA kernels: see docs/cuda.md.

.PHONY: cuda-check cuda-headers gpu-check

JOBS ?= $(shell nproc)
# The oldest and the newest. Empty means all that the library is released for.
CHECK_ARCHITECTURES ?= 75-real;120-real
CUDA_TOOLKIT := $(abspath build/cuda-toolkit/nvidia/cu13)
NVCC ?= $(or $(shell command -v nvcc),$(CUDA_TOOLKIT)/bin/nvcc)
# gpu-check installs nothing: it takes the checkout's environment, or else the machine's.
GPU_PYTHON ?= $(or $(wildcard $(BIN)/python),$(PYTHON))
CMAKE = PATH="$(abspath $(BIN)):$$PATH" cmake

# $(call build_cuda,FOLDER,ARCHITECTURES,TARGETS,OPTIONS)
define build_cuda
	$(CMAKE) -S custom_ops_cpp -B $(1) -DCMAKE_BUILD_TYPE=Release -DONNX_OPS_CUDA=ON $(4) \
		-DCMAKE_CUDA_COMPILER="$(NVCC)" -DPython_EXECUTABLE="$$($(GPU_PYTHON) -c 'import sys; print(sys.executable)')" \
		$(if $(2),-DCMAKE_CUDA_ARCHITECTURES="$(2)",-UCMAKE_CUDA_ARCHITECTURES) \
		$(if $(HEADERS),-DCMAKE_PREFIX_PATH="$(abspath $(HEADERS))")
	$(CMAKE) --build $(1) --parallel $(JOBS) --target $(3)
	$(CMAKE) --install $(1) --prefix $(1)/installed
endef

$(CUDA_TOOLKIT)/bin/nvcc: | $(VENV)/.created
	$(PIP) --upgrade --target build/cuda-toolkit 'cuda-toolkit[nvcc,cccl,cudart,crt,nvvm]==13.0.2'
	ln -sfn lib $(CUDA_TOOLKIT)/lib64

cuda-check: build $(VENV)/.extra-test $(filter $(CUDA_TOOLKIT)/%,$(NVCC))
	$(call build_cuda,build/cuda,$(CHECK_ARCHITECTURES),onnx_ops onnx_ops_host onnx_ops_staged,-DONNX_OPS_WERROR=ON)
	$(BIN)/pytest -q --capture=sys -m 'not slow' tests/ops tests/cuda/test_kernels.py --library build/cuda/host --cuda staged
	$(BIN)/pytest -q tests/cuda/test_library.py --library build/cuda/installed/onnx_ops

cuda-headers: $(VENV)/.created
	$(BIN)/python custom_ops_cpp/cmake/fetch_headers.py build/headers

GPU_ARCHITECTURES ?= native
SANITIZER ?= compute-sanitizer --error-exitcode 1
GPU_TESTS = $(GPU_PYTHON) -m pytest -q -m 'not slow' --library build/gpu/staged
HAS_PROVIDER = import onnxruntime as r; exit("CUDAExecutionProvider" not in r.get_available_providers())

gpu-check:
	$(call build_cuda,build/gpu,$(GPU_ARCHITECTURES),onnx_ops onnx_ops_staged,-DCMAKE_CUDA_FLAGS=-lineinfo)
	$(GPU_TESTS) tests/ops tests/cuda/test_kernels.py --cuda staged
	if $(GPU_PYTHON) -c '$(HAS_PROVIDER)'; then $(GPU_TESTS) tests/ops tests/cuda/test_kernels.py --cuda provider; \
	else echo "onnxruntime has no CUDA provider here, so the kernels ran staged only"; fi
	$(GPU_PYTHON) -m benchmarks.gpu build/gpu/staged
	for tool in memcheck racecheck initcheck synccheck; do \
		$(SANITIZER) --tool $$tool $(GPU_TESTS) tests/cuda/test_kernels.py --cuda staged || exit; done
