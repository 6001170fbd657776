#pragma once

#include <cublas_v2.h>

enum cusolverStatus_t { CUSOLVER_STATUS_SUCCESS, CUSOLVER_STATUS_INVALID_VALUE, CUSOLVER_STATUS_EXECUTION_FAILED };

using cusolverDnHandle_t = struct EmulatedHandle*;

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle);
cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle);
cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream);

template <class T>
cusolverStatus_t emulated_potrf_size(cusolverDnHandle_t handle, cublasFillMode_t fill, int n, T* a, int lda,
                                     int* length);
template <class T>
cusolverStatus_t emulated_potrf(cusolverDnHandle_t handle, cublasFillMode_t fill, int n, T* a, int lda, T* work,
                                int length, int* info);
inline constexpr auto cusolverDnSpotrf_bufferSize = emulated_potrf_size<float>;
inline constexpr auto cusolverDnDpotrf_bufferSize = emulated_potrf_size<double>;
inline constexpr auto cusolverDnSpotrf = emulated_potrf<float>;
inline constexpr auto cusolverDnDpotrf = emulated_potrf<double>;
