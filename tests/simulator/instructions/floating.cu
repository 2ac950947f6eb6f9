#define CASES "floating.cases"
#include "exact.cuh"
