#!/usr/bin/env bash
# Runs a command in whose environment Open MPI starts any number of ranks on this machine, for any user.
# The ranks use shared memory and loopback only, and give up their cores while they wait.
#
#   on_this_machine.sh COMMAND...
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_plm=isolated OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo
export OMPI_MCA_btl_vader_single_copy_mechanism=none # Containers often forbid the other ways.
export OMPI_MCA_odls_base_sigkill_timeout=0          # mpirun would wait two seconds after each failure.
export OPENBLAS_NUM_THREADS=${OPENBLAS_NUM_THREADS:-1} AMBIDEX_THREADS=${AMBIDEX_THREADS:-1}
exec "$@"
