"""Sweeps: many runs from one file.

`plan` reads the file into jobs. `runner` leaves out those that are finished, unless `staleness`
objects, and hands the others to `local` or to `slurm`. Each then runs as a `job.Job`.
"""
