#define CASES "convert.cases"
#include "exact.cuh"
