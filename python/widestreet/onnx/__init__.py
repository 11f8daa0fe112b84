"""Importing this module lets skl2onnx convert widestreet's estimators, alone or in a pipeline.

>>> from widestreet.onnx import to_onnx
>>> to_onnx(model, X[:1].astype("float32"), options={"zipmap": False})  # doctest: +SKIP
"""

try:
    from skl2onnx import to_onnx, update_registered_converter
except ImportError as error:
    raise ImportError("ONNX export needs skl2onnx: pip install 'widestreet[onnx]'") from error

from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes
from sklearn.base import ClassifierMixin

import widestreet

from .._base import NativeEstimator
from .._columns import ColumnEncoder
from .._steps import Step
from .._wrappers import Wrapper
from ._converters import convert_encoder, convert_estimator, convert_step, shape_outputs, shape_step

__all__ = ["to_onnx"]

_CLASSIFIER_OPTIONS = {
    "nocl": [True, False],
    "output_class_labels": [False, True],
    "raw_scores": [True, False],
    "zipmap": [True, False, "columns"],
}


def _register(kind: type) -> None:
    alias = f"Widestreet{kind.__name__}"
    if issubclass(kind, Step):
        update_registered_converter(kind, alias, shape_step, convert_step)
    elif kind is ColumnEncoder:
        update_registered_converter(kind, alias, shape_step, convert_encoder)
    elif issubclass(kind, NativeEstimator | Wrapper) and issubclass(kind, ClassifierMixin):
        shape = calculate_linear_classifier_output_shapes
        update_registered_converter(
            kind, alias, shape, convert_estimator, options=_CLASSIFIER_OPTIONS
        )
    elif issubclass(kind, NativeEstimator | Wrapper):
        update_registered_converter(kind, alias, shape_outputs, convert_estimator)


for _name in widestreet.__all__:
    if isinstance(_kind := getattr(widestreet, _name), type):
        _register(_kind)
