# nvcc by its full path, architectures that are gone, a static library, and a link by g++.
NVCC := "$(CUDA_PATH)/bin/nvcc"
GENCODE := -gencode arch=compute_35,code=sm_35 -gencode=arch=compute_52,code=\"sm_52,compute_52\"

program: main.o libkernels.a linked.o
	"$(CXX)" main.o linked.o -L. -lkernels -L"$(CUDA_PATH)/lib64" -lcudadevrt -lcudart_static -o $@
linked.o: answer.o scale.o
	$(NVCC) $(GENCODE) -dlink $^ -lcudadevrt -o $@
libkernels.a: answer.o scale.o
	ar rcs $@ $^
%.o: %.cu
	$(NVCC) -ccbin "$(CXX)" -m64 -O2 $(GENCODE) -Xfatbin -compress-all -dc $< -o $@
%.o: %.cpp
	"$(CXX)" -O2 -I"$(CUDA_INCLUDE)" -c $<
