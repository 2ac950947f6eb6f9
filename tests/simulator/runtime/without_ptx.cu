// Built with machine code only, which the simulator cannot run.
__global__ void idle() {}

int main() { idle<<<1, 1>>>(); }
