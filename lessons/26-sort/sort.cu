// Lesson 26: sort 32-bit keys, alone or with values. Equal keys stay in the order they came in.
//
//   nvcc -O3 -arch=native lessons/26-sort/sort.cu && ./a.out
//
//   rank       each key counts the keys that belong before it
//   bitonic    a fixed network of comparisons sorts each tile in shared memory      (merge.cuh)
//   merge      bitonic tiles, merged in pairs until one run is left                 (merge.cuh)
//   radix      four passes of count, scan and scatter, a byte of the key in each    (radix.cuh)
//   staged     the scatter goes through shared memory, to coalesce its stores       (staged.cuh)
//   one-sweep  a look-back replaces each pass's count and scan                      (one_sweep.cuh)
//   tuned      one-sweep with larger tiles, or rank for a short array
#include <algorithm>
#include <numeric>

#include "../../common/kernels/sort/sort.cuh"
#include "../../common/lesson.cuh"
#include "data.h"
#include "expect_sorted.cuh"
#include "merge.cuh"
#include "one_sweep.cuh"

constexpr size_t kSize = 1 << 24;
constexpr size_t kSimulatorSize = 15'013;
constexpr int kMostToRank = 1 << 15, kMostToRankInSimulator = 1 << 11;
constexpr bool kPairs = false;

VENDOR void sort_with_cub(Items in, Items out, int n);

// A radix sort, as on the GPU: four passes of count, scan and scatter. It works in place.
void sort_on_cpu(Items items, Items spare, int n) {
  for (int pass = 0; pass < kPasses; ++pass) {
    int next[kDigits] = {};
    for (int i = 0; i < n; ++i) ++next[digit_of(items.keys[i], pass)];
    std::exclusive_scan(next, next + kDigits, next, 0);
    for (int i = 0; i < n; ++i) copy_item(items, i, spare, next[digit_of(items.keys[i], pass)]++);
    std::swap(items, spare);
  }
}

// A key's place is the number of keys that belong before it.
__global__ void sort_rank(Items from, Items to, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const unsigned key = from.keys[i];
  int rank = 0;
  for (int j = 0; j < n; ++j) {
    const unsigned other = from.keys[j];
    if (other < key || (other == key && j < i)) ++rank;
  }
  copy_item(from, i, to, rank);
}

void run_sorts(Lesson& lesson, const std::vector<unsigned>& h_keys, bool pairs) {
  const size_t size = h_keys.size(), value_count = pairs ? size : 0;
  const int n = static_cast<int>(size);
  std::vector<unsigned> keys, values(value_count);
  std::iota(values.begin(), values.end(), 0);
  const DeviceBuffer<unsigned> d_keys(h_keys), d_sorted_keys(size), d_spare_keys(size);
  const DeviceBuffer<unsigned> d_values(values), d_sorted_values(value_count),
      d_spare_values(value_count);
  const Items in = {d_keys, pairs ? d_values.data() : nullptr};
  const Items out = {d_sorted_keys, pairs ? d_sorted_values.data() : nullptr};
  const Items spare = {d_spare_keys, pairs ? d_spare_values.data() : nullptr};

  if (lesson.wants("rank")) {
    const int few = std::min(n, simulated() ? kMostToRankInSimulator : kMostToRank);
    lesson.section(formatted("Every key against every other, on the first %d", few));
    lesson.run("rank", expect_sorted(lesson, h_keys, few, few, out, keys, values),
               [&] { sort_rank<<<blocks_for(few, 256), 256>>>(in, out, few); });
  }
  if (lesson.wants("bitonic")) {
    lesson.section(formatted("Each tile of %d by itself", kBitonicTile));
    lesson.run("bitonic", expect_sorted(lesson, h_keys, n, kBitonicTile, out, keys, values),
               [&] { launch_bitonic(in, out, n); });
  }

  if (lesson.wants("rank") || lesson.wants("bitonic")) lesson.section("The whole array");
  const Expectation sorted = expect_sorted(lesson, h_keys, n, n, out, keys, values);
  const DeviceBuffer<unsigned> d_table(blocks_for(n, kTile) * kDigits + 1),
      d_starts(kPasses * kDigits);
  const DeviceBuffer<char> d_workspace(sorting::workspace_bytes(n, pairs));
  lesson.run("merge", sorted, [&] { launch_merge_sort(in, out, spare, n); });
  lesson.run("radix", sorted,
             [&] { launch_radix_sort(in, out, spare, n, d_table, d_starts, scatter, 32); });
  lesson.run("staged", sorted, [&] {
    launch_radix_sort(in, out, spare, n, d_table, d_starts, scatter_staged, kDigits);
  });
  lesson.run("one-sweep", sorted, [&] { launch_one_sweep(in, out, spare, n, d_table, d_starts); });
  lesson.run("tuned", sorted, [&] {
    CHECK(sorting::sort({in.keys, in.values}, {out.keys, out.values}, n, d_workspace));
  });
  if (sort_with_cub) lesson.run_vendor("cub", sorted, [&] { sort_with_cub(in, out, n); });
}

int main(int argc, char** argv) {
  size_t size = small_sizes() ? kSimulatorSize : kSize;
  std::string data = "random";
  bool pairs = kPairs;
  Lesson lesson("sort",
                {"rank", "bitonic", "merge", "radix", "staged", "one-sweep", "tuned", "cub"});
  lesson.size_option(&size, sorting::kMostKeys);
  lesson.option("--data", &data, "The keys", {"random", "sorted", "equal", "skewed"});
  lesson.option("--pairs", &pairs, "Give each key a value, which must move with it");
  lesson.start(argc, argv);
  const double bytes = (pairs ? 2.0 : 1.0) * size * sizeof(unsigned);
  lesson.require_memory((sort_with_cub ? 5.5 : 4.3) * bytes, 3 * bytes);

  run_sorts(lesson, make_keys(data, size, Random(lesson.seed())), pairs);
  return lesson.finish();
}
