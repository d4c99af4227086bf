"""Stands in for numba.cuda: arrays live in Kernelsmith's worker, and launches run there."""
