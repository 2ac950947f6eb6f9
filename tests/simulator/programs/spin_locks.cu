// Locks that lanes of one warp contend for, and waits on flags within a warp and between blocks.
#include "support.cuh"

struct Ledger {
  int lock, next_ticket, now_serving;
  long long locked_sum, ticketed_sum;
};

__global__ void under_global_lock(Ledger* ledger) {
  while (atomicCAS(&ledger->lock, 0, 1) != 0) {
  }
  __threadfence();
  ledger->locked_sum += blockIdx.x * 1000 + threadIdx.x;
  __threadfence();
  atomicExch(&ledger->lock, 0);
}

__global__ void under_ticket_lock(Ledger* ledger) {
  const int ticket = atomicAdd(&ledger->next_ticket, 1);
  while (atomicAdd(&ledger->now_serving, 0) != ticket) __nanosleep(20);
  __threadfence();
  ledger->ticketed_sum += threadIdx.x * threadIdx.x;
  __threadfence();
  atomicAdd(&ledger->now_serving, 1);
}

__global__ void under_shared_lock(int* result) {
  __shared__ int lock, total;
  if (threadIdx.x == 0) lock = total = 0;
  __syncthreads();
  for (bool done = false; !done;) {
    if (atomicExch(&lock, 1) == 0) {
      __threadfence_block();
      total += threadIdx.x;
      __threadfence_block();
      atomicExch(&lock, 0);
      done = true;
    }
  }
  __syncthreads();
  if (threadIdx.x == 0) *result = total;
}

// Each thread waits for the one after it, which is the worst order for running them one by one.
__global__ void relay(int* values, volatile int* ready) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int value = 1;
  if (i + 1 < gridDim.x * blockDim.x) {
    while (ready[i + 1] == 0) {
    }
    __threadfence();
    value = (values[i + 1] * 3 + i) % 10007;
  }
  values[i] = value;
  __threadfence();
  ready[i] = 1;
}

int main() {
  Ledger* ledger = zeros<Ledger>(1);
  under_global_lock<<<3, 40>>>(ledger);
  under_ticket_lock<<<2, 33>>>(ledger);
  printf("sums %lld %lld\n", fetch(ledger).locked_sum, fetch(ledger).ticketed_sum);
  int* values = fresh<int>(120);
  under_shared_lock<<<1, 70>>>(values);
  printf("shared sum %d\n", fetch(values));
  relay<<<3, 40>>>(values, zeros<int>(120));
  print_hash("relay", values, 120);
}
