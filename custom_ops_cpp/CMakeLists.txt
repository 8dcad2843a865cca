cmake_minimum_required(VERSION 3.24)
project(onnx_ops LANGUAGES CXX)

option(ONNX_OPS_WERROR "Treat compiler warnings as errors" OFF)
option(ONNX_OPS_CUDA "Add kernels for the CUDA provider" OFF)
option(ONNX_OPS_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${ONNX_OPS_WERROR})

include(cmake/headers.cmake)

include_directories(${PROJECT_SOURCE_DIR})
# No contraction: an instruction set with FMA must not round differently behind our back.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-ffp-contract=off>")
if(ONNX_OPS_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1 -O1)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB sources CONFIGURE_DEPENDS */*.cc)
set(simd_sources ${sources})
list(FILTER simd_sources INCLUDE REGEX "\\.simd\\.cc$")
list(FILTER sources EXCLUDE REGEX "\\.simd\\.cc$")

add_library(portable OBJECT ${sources})
target_include_directories(portable SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR} ${XSIMD_INCLUDE_DIR})

# The linker keeps the first copy of an inline function, so objects go from the oldest instruction
# set to the newest: code never calls a copy that needs more than it does itself.
add_library(onnx_ops MODULE $<TARGET_OBJECTS:portable>)
function(add_instruction_set name)
  add_library(${name} OBJECT ${simd_sources})
  target_include_directories(${name} SYSTEM PRIVATE ${XSIMD_INCLUDE_DIR})
  target_compile_options(${name} PRIVATE ${ARGN})
  target_sources(onnx_ops PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

add_instruction_set(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_instruction_set(avx2 -march=x86-64-v3)
  add_instruction_set(avx512 -march=x86-64-v4)
endif()

if(ONNX_OPS_CUDA)
  include(cmake/cuda.cmake)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # nodelete: sessions may outlive the options that loaded the library.
  target_link_options(onnx_ops PRIVATE
    "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map" "LINKER:-z,nodelete")
endif()

set_target_properties(onnx_ops PROPERTIES SUFFIX ".so")
install(TARGETS onnx_ops LIBRARY DESTINATION onnx_ops/lib)
