"""Random well-typed programs, on which every executor must give the very same values.

All data are small whole numbers, so sums are exact in any order and no tolerance is needed.
"""
