#define CASES "integer.cases"
#include "exact.cuh"
