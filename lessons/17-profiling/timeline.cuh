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
    size_t track = 0;
    while (track < tracks_.size() && tracks_[track].stream != stream) ++track;
    if (track == tracks_.size()) tracks_.push_back({stream, {}});
    tracks_[track].marks.push_back({event, symbol});
  }

  std::string draw() const {
    constexpr int kWidth = 72;
    float total_ms = 0;
    for (const Track& track : tracks_) total_ms = fmaxf(total_ms, ms_until(track.marks.back()));
    std::string picture;
    for (size_t i = 0; i < tracks_.size(); ++i) {
      std::string line;
      for (const Mark& mark : tracks_[i].marks) {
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
  struct Track {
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
    for (const Track& track : tracks_) {
      for (const Mark& mark : track.marks) cudaEventDestroy(mark.event);
    }
    tracks_.clear();
  }

  cudaEvent_t start_ = nullptr;
  std::vector<Track> tracks_;
};
