"""flow.h, and nothing else."""
