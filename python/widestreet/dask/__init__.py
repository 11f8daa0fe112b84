"""Linear and Nyström SVMs on Dask arrays and frames, whose rows stay on the workers.

They use the current ``Client``, or Dask's local scheduler where there is none.
"""

from importlib.util import find_spec

if find_spec("dask") is None:
    raise ModuleNotFoundError('widestreet.dask needs Dask: install "widestreet[dask]"', name="dask")

from ._estimators import LinearSVC, LinearSVR, NystroemSVC, NystroemSVR
from ._prediction import predict

__all__ = ["LinearSVC", "LinearSVR", "NystroemSVC", "NystroemSVR", "predict"]
