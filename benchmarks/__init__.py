"""Races widestreet against its peers. README.md in this folder gives the method."""

import os

# These pin OpenBLAS to slower code, and it reads them once, when NumPy is first imported.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
