// A timeline of several streams, drawn as text from CUDA events. It needs no profiler.
#pragma once

#include <string>
#include <vector>

#include "../../common/check.cuh"

class Timeline {
 public:
  Timeline() { CHECK(cudaEventCreate(&start_)); }
  ~Timeline() {
    forget();
    cudaEventDestroy(start_);
  }
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;

  // Time 0. It is on the default stream, so the other streams' work comes after it.
  void start() {
    forget();
    CHECK(cudaEventRecord(start_));
  }

  // The time from the stream's last mark to this one is drawn with `symbol`.
  void mark(cudaStream_t stream, char symbol) {
    cudaEvent_t event;
    CHECK(cudaEventCreate(&event));
    CHECK(cudaEventRecord(event, stream));
    size_t lane = 0;
    while (lane < lanes_.size() && lanes_[lane].stream != stream) ++lane;
    if (lane == lanes_.size()) lanes_.push_back({stream, {}});
    lanes_[lane].marks.push_back({event, symbol});
  }

  std::string draw() const {
    constexpr int kWidth = 72;
    float total_ms = 0;
    for (const Lane& lane : lanes_) total_ms = fmaxf(total_ms, ms_until(lane.marks.back()));
    std::string picture;
    for (size_t i = 0; i < lanes_.size(); ++i) {
      std::string line;
      for (const Mark& mark : lanes_[i].marks) {
        line.resize(lroundf(kWidth * ms_until(mark) / total_ms), mark.symbol);
      }
      picture += formatted("stream %zu |%-*s|\n", i, kWidth, line.c_str());
    }
    return picture + formatted("         0%*.3f ms", kWidth - 2, total_ms);
  }

 private:
  struct Mark {
    cudaEvent_t event;
    char symbol;
  };
  struct Lane {
    cudaStream_t stream;
    std::vector<Mark> marks;
  };

  float ms_until(const Mark& mark) const {
    float ms = 0;
    CHECK(cudaEventSynchronize(mark.event));
    CHECK(cudaEventElapsedTime(&ms, start_, mark.event));
    return ms;
  }

  void forget() {
    for (const Lane& lane : lanes_) {
      for (const Mark& mark : lane.marks) cudaEventDestroy(mark.event);
    }
    lanes_.clear();
  }

  cudaEvent_t start_ = nullptr;
  std::vector<Lane> lanes_;
};
