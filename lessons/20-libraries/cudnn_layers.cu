// Three layers of a neural network with cuDNN: a 3x3 convolution, ReLU, and 2x2 max pooling.
#include <cudnn.h>

#include "../../common/lesson.cuh"

constexpr int kImages = 2, kChannels = 3, kFilters = 16;
// Each layer computes out = kOne * result + kZero * out.
constexpr float kOne = 1, kZero = 0;

#define CHECK_CUDNN(call) check_cudnn((call), #call, __FILE__, __LINE__)

void check_cudnn(cudnnStatus_t status, const char* call, const char* file, int line) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  fprintf(stderr, "%s:%d: %s failed with %s\n", file, line, call, cudnnGetErrorString(status));
  exit(kExitWrong);
}

// The shape of an array in NCHW order: image, channel, row, column.
struct Shape {
  int channels, rows, columns;

  size_t size() const { return at(kImages, 0, 0, 0); }
  size_t at(size_t image, int channel, int y, int x) const {
    return ((image * channels + channel) * rows + y) * columns + x;
  }
};

// Calls visit(image, channel, y, x) for every element, in order.
template <class Visit>
void for_each(Shape shape, Visit visit) {
  for (int image = 0; image < kImages; ++image) {
    for (int channel = 0; channel < shape.channels; ++channel) {
      for (int y = 0; y < shape.rows; ++y) {
        for (int x = 0; x < shape.columns; ++x) visit(image, channel, y, x);
      }
    }
  }
}

// Each filter covers 3x3 pixels of every channel. Pixels outside the image are 0.
std::vector<double> convolve_on_cpu(const std::vector<float>& images, Shape in,
                                    const std::vector<float>& filters) {
  std::vector<double> out;
  for_each({kFilters, in.rows, in.columns}, [&](int image, int filter, int y, int x) {
    double sum = 0;
    for (int tap = 0; tap < kChannels * 9; ++tap) {
      const int channel = tap / 9, row = y + tap / 3 % 3 - 1, column = x + tap % 3 - 1;
      if (row < 0 || row >= in.rows || column < 0 || column >= in.columns) continue;
      sum += double{images[in.at(image, channel, row, column)]} *
             filters[filter * kChannels * 9 + tap];
    }
    out.push_back(sum);
  });
  return out;
}

std::vector<double> relu_on_cpu(std::vector<double> values) {
  for (double& value : values) value = fmax(value, 0.0);
  return values;
}

std::vector<double> pool_on_cpu(const std::vector<double>& values, Shape in, Shape pooled) {
  std::vector<double> out;
  for_each(pooled, [&](int image, int channel, int y, int x) {
    const double *upper = &values[in.at(image, channel, 2 * y, 2 * x)], *lower = upper + in.columns;
    out.push_back(fmax(fmax(upper[0], upper[1]), fmax(lower[0], lower[1])));
  });
  return out;
}

// cuDNN takes each array as a pointer, and a descriptor that gives its shape.
struct Tensor {
  explicit Tensor(Shape shape) : values(shape.size()) {
    CHECK_CUDNN(cudnnCreateTensorDescriptor(&descriptor));
    CHECK_CUDNN(cudnnSetTensor4dDescriptor(descriptor, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, kImages,
                                           shape.channels, shape.rows, shape.columns));
  }
  ~Tensor() { cudnnDestroyTensorDescriptor(descriptor); }

  DeviceBuffer<float> values;
  cudnnTensorDescriptor_t descriptor = nullptr;
};

void convolve(cudnnHandle_t cudnn, const Tensor& in, const float* d_filters, const Tensor& out) {
  cudnnFilterDescriptor_t filters;
  CHECK_CUDNN(cudnnCreateFilterDescriptor(&filters));
  CHECK_CUDNN(cudnnSetFilter4dDescriptor(filters, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, kFilters,
                                         kChannels, 3, 3));
  // What networks call convolution does not flip the filter, and so is cross-correlation to cuDNN.
  cudnnConvolutionDescriptor_t convolution;
  CHECK_CUDNN(cudnnCreateConvolutionDescriptor(&convolution));
  CHECK_CUDNN(cudnnSetConvolution2dDescriptor(convolution, 1, 1, 1, 1, 1, 1,
                                              CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
  // By default cuDNN may round the inputs to about three digits, to use tensor cores (lesson 23).
  CHECK_CUDNN(cudnnSetConvolutionMathType(convolution, CUDNN_FMA_MATH));
  // This algorithm needs no scratch memory: hence the nullptr and the 0.
  CHECK_CUDNN(cudnnConvolutionForward(cudnn, &kOne, in.descriptor, in.values, filters, d_filters,
                                      convolution, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM,
                                      nullptr, 0, &kZero, out.descriptor, out.values));
  CHECK_CUDNN(cudnnDestroyConvolutionDescriptor(convolution));
  CHECK_CUDNN(cudnnDestroyFilterDescriptor(filters));
}

void activate(cudnnHandle_t cudnn, const Tensor& in, const Tensor& out) {
  cudnnActivationDescriptor_t relu;
  CHECK_CUDNN(cudnnCreateActivationDescriptor(&relu));
  CHECK_CUDNN(cudnnSetActivationDescriptor(relu, CUDNN_ACTIVATION_RELU, CUDNN_PROPAGATE_NAN, 0));
  CHECK_CUDNN(cudnnActivationForward(cudnn, relu, &kOne, in.descriptor, in.values, &kZero,
                                     out.descriptor, out.values));
  CHECK_CUDNN(cudnnDestroyActivationDescriptor(relu));
}

// A 2x2 window, no padding, and a stride of 2. An odd last row or column is dropped.
void pool(cudnnHandle_t cudnn, const Tensor& in, const Tensor& out) {
  cudnnPoolingDescriptor_t largest;
  CHECK_CUDNN(cudnnCreatePoolingDescriptor(&largest));
  CHECK_CUDNN(cudnnSetPooling2dDescriptor(largest, CUDNN_POOLING_MAX, CUDNN_PROPAGATE_NAN, 2, 2, 0,
                                          0, 2, 2));
  CHECK_CUDNN(cudnnPoolingForward(cudnn, largest, &kOne, in.descriptor, in.values, &kZero,
                                  out.descriptor, out.values));
  CHECK_CUDNN(cudnnDestroyPoolingDescriptor(largest));
}

// The header is found when you compile and the library when you run, so the two can differ.
std::string cudnn_versions() {
  int major = 0, minor = 0, patch = 0;
  CHECK_CUDNN(cudnnGetProperty(MAJOR_VERSION, &major));
  CHECK_CUDNN(cudnnGetProperty(MINOR_VERSION, &minor));
  CHECK_CUDNN(cudnnGetProperty(PATCH_LEVEL, &patch));
  const int built_for = static_cast<int>(cudnnGetCudartVersion());
  const bool match =
      major == CUDNN_MAJOR && minor >= CUDNN_MINOR && built_for / 1000 == CUDART_VERSION / 1000;
  return formatted("cuDNN header %d.%d.%d; library %d.%d.%d, built for CUDA %s; toolkit %s: %s.",
                   CUDNN_MAJOR, CUDNN_MINOR, CUDNN_PATCHLEVEL, major, minor, patch,
                   version_text(built_for).c_str(), version_text(CUDART_VERSION).c_str(),
                   match ? "they match" : "they do not match; see the lesson's page");
}

void run_cudnn(Lesson& lesson, int rows, int columns) {
  const Shape in = {kChannels, rows, columns}, full = {kFilters, rows, columns};
  const Shape halved = {kFilters, rows / 2, columns / 2};
  lesson.require_memory(3.0 * full.size() * sizeof(float), 3.0 * full.size() * sizeof(double));
  Random random(lesson.seed());
  const std::vector<float> h_images = random.floats(in.size());
  const std::vector<float> h_filters = random.floats(kFilters * kChannels * 9);
  Tensor images(in), convolved(full), activated(full), pooled(halved);
  images.values.upload(h_images);
  const DeviceBuffer<float> d_filters(h_filters);
  // An output sums 27 products, each at most 1. The later layers add no error of their own.
  const Tolerance rounding = absolute_error(kChannels * 9 * float_sum_bound(kChannels * 9));

  lesson.remark(cudnn_versions());
  cudnnHandle_t cudnn;
  CHECK_CUDNN(cudnnCreate(&cudnn));
  std::vector<double> reference = convolve_on_cpu(h_images, in, h_filters);
  const auto run = [&](const char* name, const Tensor& out, Shape shape, const Launch& layer) {
    Row& row = lesson.run(name, expect(out.values, reference, rounding, shape.columns), layer);
    row.cpu_ms = 0;  // the reference is not timed
  };
  run("cudnn/convolution", convolved, full, [&] { convolve(cudnn, images, d_filters, convolved); });
  reference = relu_on_cpu(reference);
  run("cudnn/activation", activated, full, [&] { activate(cudnn, convolved, activated); });
  reference = pool_on_cpu(reference, full, halved);
  run("cudnn/pooling", pooled, halved, [&] { pool(cudnn, activated, pooled); });
  CHECK_CUDNN(cudnnDestroy(cudnn));
}
