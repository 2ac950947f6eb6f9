add_lesson(SIMULATOR_ENVIRONMENT CUDASIM_DEVICES=2)
add_lesson_test(two-devices SIM MATCHES "peer-access +pass.*Parts: 2. GPUs: 2.")
add_lesson_test(one-device SIM ENVIRONMENT CUDASIM_DEVICES=1 MATCHES "Parts share a GPU")

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_FOUND OR NOT MPIEXEC_EXECUTABLE)
  add_skipped_test(mpi "Install Open MPI to run this: apt install libopenmpi-dev openmpi-bin")
  return()
endif()

# Open MPI refuses root, as in a container, and more ranks than cores. Other MPIs ignore these.
# Its plug-ins leak, and are unloaded before a sanitizer can tell their leaks from ours.
set(mpirun "${CMAKE_COMMAND}" -E env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    LSAN_OPTIONS=detect_leaks=0 "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG})
add_lesson(PROGRAM mpi_rod LIBRARIES MPI::MPI_CXX LAUNCHER ${mpirun} 2
           SIMULATOR_ENVIRONMENT CUDASIM_DEVICES=2)
add_lesson_test(a-cell-each ARGS --size 2 MATCHES "mpi +pass")
add_lesson_test(too-few-cells SIM ARGS --size 1 EXIT 2 MATCHES "must be at least 2")
set(LESSON_LAUNCHER ${mpirun} 3)
add_lesson_test(three-ranks ARGS --size 1031 --steps 7 MATCHES "mpi +pass")
