"""The part of `ksmith record` that runs inside the user's program. docs/record.md describes what it does.

Nothing here loads NumPy or speaks to ksmith until the program imports Numba's CUDA target or CuPy.
"""
