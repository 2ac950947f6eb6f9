// Thrust's vectors, iterators and algorithms, at a length that fills no tile exactly.
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include "support.cuh"

int main() {
  constexpr int n = 9001;
  thrust::device_vector<int> keys(n), kept(n);
  thrust::transform(
      thrust::counting_iterator<int>(0), thrust::counting_iterator<int>(n), keys.begin(),
      [] __host__ __device__(int i) { return static_cast<int>(scramble(i) % 5000) - 900; });
  printf("sum %d\n", thrust::reduce(keys.begin(), keys.end()));

  const auto is_odd = [] __host__ __device__(int key) { return key % 2 != 0; };
  const int odd = thrust::copy_if(keys.begin(), keys.end(), kept.begin(), is_odd) - kept.begin();
  thrust::inclusive_scan(kept.begin(), kept.begin() + odd, kept.begin());
  printf("%d odd keys\n", odd);
  print_hash("running totals", kept.data().get(), odd);

  thrust::sort(keys.begin(), keys.end());
  const int negative = thrust::lower_bound(keys.begin(), keys.end(), 0) - keys.begin();
  printf("from %d to %d, %d negative\n", static_cast<int>(keys.front()),
         static_cast<int>(keys.back()), negative);
  print_hash("sorted", keys.data().get(), n);
}
