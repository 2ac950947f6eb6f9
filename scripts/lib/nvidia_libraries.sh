# shellcheck shell=bash
# NVIDIA's host libraries, and which of them a program calls.

# The name after -l, then: how its functions are named, what people call it, and the simulator's
# stand-in for it, if there is one.
declare -A nvidia_libraries=(
  [cudart]='cuda(GL|EGL|VDPAU|Graphics|Profiler) CUDA'
  [cuda]='cu[A-Z] driver'
  [cublas]='cublas[A-Z] cuBLAS cublas'
  [cublasLt]='cublasLt[A-Z] cuBLASLt cublas'
  [curand]='curand[A-Z] cuRAND curand'
  [cufft]='cufft[A-Z] cuFFT cufft'
  [cufftw]='fftwf?_ cuFFTW'
  [cudnn]='cudnn[A-Z] cuDNN'
  [cusparse]='cusparse[A-Z] cuSPARSE'
  [cusparseLt]='cusparseLt[A-Z] cuSPARSELt'
  [cusolver]='cusolver[A-Z] cuSOLVER'
  [cusolverMg]='cusolverMg[A-Z] cuSOLVER'
  [cutensor]='cutensor[A-Z] cuTENSOR'
  [cudss]='cudss[A-Z] cuDSS'
  [cufile]='cuFile[A-Z] cuFile'
  [cupti]='cupti[A-Z] CUPTI'
  [nccl]='nccl[A-Z] NCCL'
  [npp]='npp[A-Zis] NPP'
  [nvjpeg]='nvjpeg[A-Z] nvJPEG'
  [nvrtc]='nvrtc[A-Z] NVRTC'
  [nvJitLink]='(__)?nvJitLink[A-Z] nvJitLink'
  [nvidia-ml]='nvml[A-Z] NVML'
)

# usage: outside_calls [--dynamic] FILE...   The flag is for shared libraries.
# Prints the functions that these object files and archives call, and none of them defines.
outside_calls() {
  (($# > 0)) || return 0
  { nm --portability --extern-only "$@" 2>/dev/null || :; } |
    awk '$2 ~ /^[Uw]$/ { called[$1] } $2 ~ /^[^Uw]$/ { defined[$1] }
         END { for (name in called) if (!(name in defined)) print name }'
}

# usage: libraries_called OBJECT...   Prints an -l flag for each library that they call.
libraries_called() {
  local calls library
  calls=$'\n'$(outside_calls "$@")
  for library in "${!nvidia_libraries[@]}"; do
    [[ $calls =~ $'\n'${nvidia_libraries[$library]%% *} ]] || continue
    case $library in
      cudart | cufftw) ;; # nvcc links the first, and the second's names are FFTW's too
      npp) printf -- '-lnpp%s\n' c s ial icc idei if ig im ist isu itc ;;
      *) echo "-l$library" ;;
    esac
  done
}
