#!/bin/bash
# Build first, on a login node:  PINN_ENVIRONMENT=cuda ./run build helmholtz
# Then, from the same folder:    sbatch docs/slurm.sh
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=4
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

# Each environment has a build folder of its own, and the newest is meant.
program=''
for built in build/cuda-*/examples/helmholtz; do
  if [[ $built -nt $program ]]; then program=$built; fi
done
export PINN_DEVICES=cuda PINN_TIMEOUT=300

# Unless it is told to, Slurm does not end the other ranks when one fails.
srun --mpi=pmi2 --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" \
  "$program" --scaling weak --num-domain 100000 --iterations 10000000 \
  --checkpoint-every 10000 --resume --output "results/job-$SLURM_JOB_ID"
status=$?

# 138 is 128 plus SIGUSR1: time is nearly up, and the checkpoint is written.
if ((status == 138)); then scontrol requeue "$SLURM_JOB_ID"; fi
exit "$status"
