// What every caller of cuBLAS needs: a CHECK for its status codes, and a handle.
#pragma once

#include <cublas_v2.h>

#include <cstdio>
#include <cstdlib>

#include "exit_codes.h"

#define CHECK_CUBLAS(call) check_cublas((call), #call, __FILE__, __LINE__)

inline void check_cublas(cublasStatus_t status, const char* call, const char* file, int line) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fprintf(stderr, "%s:%d: %s failed with %s: %s\n", file, line, call, cublasGetStatusName(status),
          cublasGetStatusString(status));
  exit(kExitWrong);
}

// Making a handle takes far longer than most calls, so one is made on first use and kept.
inline cublasHandle_t cublas_handle() {
  static cublasHandle_t handle = nullptr;
  if (!handle) CHECK_CUBLAS(cublasCreate(&handle));
  return handle;
}
