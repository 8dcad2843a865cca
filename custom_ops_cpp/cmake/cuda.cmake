# Adds the CUDA kernels to onnx_ops, and two libraries for tests that are built only when named:
#   onnx_ops_staged  also lets the CPU provider run those kernels, on copies of its tensors
#   onnx_ops_host    the same, with the kernels compiled by the C++ compiler for Thrust's host back end

# A GPU runs the code of an earlier minor version, so these cover sm_75 to sm_121.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(default_architectures 75-real 80-real 90-real 100-real 120)
endif()
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13)
  message(FATAL_ERROR "ONNX_OPS_CUDA needs CUDA 13 or later; found ${CMAKE_CUDA_COMPILER_VERSION}")
endif()
if(default_architectures)
  set(CMAKE_CUDA_ARCHITECTURES ${default_architectures} 110-real CACHE STRING "CUDA architectures" FORCE)
endif()

# CMake learnt this flag in 3.25.2.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_EXTENSIONS OFF)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
# The static runtime looks for the driver on first use, so the library loads without one.
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
string(APPEND CMAKE_CUDA_FLAGS " --expt-relaxed-constexpr --extended-lambda"
  " -DCCCL_DISABLE_NVTX -Xcompiler=-Wall,-Wextra -Xptxas=--warn-on-spills,--warn-on-local-memory-usage")

file(GLOB kernel_sources CONFIGURE_DEPENDS */cuda.cu)
get_target_property(cpu_objects onnx_ops SOURCES)

add_library(cuda_kernels OBJECT ${kernel_sources} gpu/queue.cu)
target_sources(onnx_ops PRIVATE $<TARGET_OBJECTS:cuda_kernels>)
set_target_properties(onnx_ops PROPERTIES
  CUDA_RUNTIME_LIBRARY Static CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")

function(add_test_library name)
  add_library(onnx_ops_${name} MODULE EXCLUDE_FROM_ALL ${cpu_objects} gpu/testing/staging.cc ${ARGN})
  target_link_options(onnx_ops_${name} PRIVATE "LINKER:-z,nodelete")
  set_target_properties(onnx_ops_${name} PROPERTIES
    OUTPUT_NAME onnx_ops LIBRARY_OUTPUT_DIRECTORY ${name}/lib)
endfunction()

add_test_library(staged $<TARGET_OBJECTS:cuda_kernels> gpu/testing/cuda_device.cu)

# A source has one language in a CMake directory, so the host build includes each from a .cc file.
foreach(source ${kernel_sources})
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME operator)
  set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/host/${operator}.cc)
  file(CONFIGURE OUTPUT ${wrapper} CONTENT "#include \"${operator}/cuda.cu\"\n")
  list(APPEND host_sources ${wrapper})
endforeach()
add_test_library(host ${host_sources} gpu/testing/host_device.cc)
list(TRANSFORM CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES APPEND /cccl OUTPUT_VARIABLE cccl_folders)
target_include_directories(onnx_ops_host SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES} ${cccl_folders})
target_compile_definitions(onnx_ops_host PRIVATE THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
# UBSan sees what a GPU would trap on: a misaligned pack, or an index past a shared array.
target_compile_options(onnx_ops_host PRIVATE -O1 -fno-strict-aliasing -fsanitize=undefined,bounds-strict -fno-sanitize-recover=all)
target_link_options(onnx_ops_host PRIVATE -fsanitize=undefined)
# Thrust's sort binds a reference to null.
set_source_files_properties(gpu/testing/host_device.cc PROPERTIES COMPILE_OPTIONS -fno-sanitize=null)
