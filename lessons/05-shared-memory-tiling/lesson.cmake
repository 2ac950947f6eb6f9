add_lesson(VENDOR_LIBRARIES CUDA::cublas)
