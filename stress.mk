# The operator tests and the quick fuzz, under AddressSanitizer and UBSan.

.PHONY: sanitize

SANITIZED := build/sanitize
# Python is not instrumented, so the runtime is preloaded, with the C++ library whose throws it wraps.
SANITIZER_RUNTIME = $(foreach name,libasan.so libstdc++.so,$(shell $(CXX) -print-file-name=$(name)))

# Python keeps memory at exit; tests/stress/test_memory.py looks for leaks instead.
sanitize: build $(VENV)/.extra-test
	PATH="$(abspath $(BIN)):$$PATH" cmake -S custom_ops_cpp -B $(SANITIZED) -DONNX_OPS_SANITIZE=ON \
		-DPython_EXECUTABLE="$(abspath $(BIN))/python"
	PATH="$(abspath $(BIN)):$$PATH" cmake --build $(SANITIZED) --parallel $(shell nproc)
	PATH="$(abspath $(BIN)):$$PATH" cmake --install $(SANITIZED) --prefix $(SANITIZED)/installed
	LD_PRELOAD="$(SANITIZER_RUNTIME)" ASAN_OPTIONS=detect_leaks=0 \
		UBSAN_OPTIONS=print_stacktrace=1 $(BIN)/pytest -q --capture=sys -m 'not slow' \
		-p tests.stress.sanitized --library $(SANITIZED)/installed/onnx_ops \
		tests/ops tests/stress/test_fuzz.py $(ARGS)
