# Sets ONNXRUNTIME_INCLUDE_DIR and XSIMD_INCLUDE_DIR: installed headers, or else conda-forge's.

macro(find_headers)
  find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_c_api.h
    PATH_SUFFIXES onnxruntime onnxruntime/core/session ${ARGN})
  find_path(XSIMD_INCLUDE_DIR xsimd/xsimd.hpp ${ARGN})
endmacro()

find_headers()
if(XSIMD_INCLUDE_DIR)
  file(STRINGS ${XSIMD_INCLUDE_DIR}/xsimd/config/xsimd_config.hpp xsimd_is_14
    REGEX "define XSIMD_VERSION_MAJOR 14")
  if(NOT xsimd_is_14)
    unset(XSIMD_INCLUDE_DIR CACHE)
  endif()
endif()

if(NOT ONNXRUNTIME_INCLUDE_DIR OR NOT XSIMD_INCLUDE_DIR)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  set(fetched ${CMAKE_BINARY_DIR}/headers)
  execute_process(
    COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_LIST_DIR}/fetch_headers.py ${fetched}
    COMMAND_ERROR_IS_FATAL ANY)
  find_headers(PATHS ${fetched}/include NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH REQUIRED)
endif()
