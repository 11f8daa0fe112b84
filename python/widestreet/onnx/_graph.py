"""ONNX's standard operators, written as arithmetic on arrays."""

from typing import Any

import numpy as np
from onnx import TensorProto, numpy_helper

from .._wrappers import Wrapper

# From this version on, the axes of a sum are an input.
_MIN_OPSET = 13


class Value:
    """A tensor in skl2onnx's graph. Arrays and numbers that meet it become constants."""

    # NumPy leaves ``array * value`` to this class.
    __array_ufunc__ = None

    def __init__(self, scope: Any, container: Any, name: str) -> None:
        self._scope, self._container, self.name = scope, container, name

    @staticmethod
    def input_of(scope: Any, operator: Any, container: Any) -> "Value":
        """An operator's input in double precision, which decides labels as widestreet does."""
        if container.target_opset < _MIN_OPSET:
            raise ValueError(f"widestreet's estimators need a target_opset of {_MIN_OPSET} or more")
        names = [it.full_name for it in _columns_of(operator)]
        first, *rest = [Value(scope, container, name).as_double() for name in names]
        return first.beside(*rest) if rest else first

    def constant(self, array: Any) -> "Value":
        """`array` as a tensor of the same graph."""
        name = self._scope.get_unique_variable_name("constant")
        array = np.asarray(array)
        tensor = numpy_helper.from_array(array, name)
        # skl2onnx copies only the raw data of a tensor, and text has none.
        content = list(tensor.string_data) if array.dtype == object else tensor
        self._container.add_initializer(name, tensor.data_type, list(array.shape), content)
        return Value(self._scope, self._container, name)

    def apply(self, operator: str, *others: Any, **attributes: Any) -> "Value":
        """The result of an operator whose first input this is."""
        name = self._scope.get_unique_variable_name(operator.lower())
        self._add_node(operator, others, name, attributes)
        return Value(self._scope, self._container, name)

    def write(self, output: Any) -> None:
        """Make this one of an operator's outputs, in that output's type."""
        kind = output.type.to_onnx_type().tensor_type.elem_type
        self._add_node("Cast", (), output.full_name, {"to": kind})

    def _add_node(self, operator: str, others: Any, name: str, attributes: dict[str, Any]) -> None:
        inputs = [it if isinstance(it, Value) else self.constant(it) for it in (self, *others)]
        node = self._scope.get_unique_operator_name(operator)
        self._container.add_node(
            operator, [it.name for it in inputs], [name], name=node, **attributes
        )

    def as_double(self) -> "Value":
        return self.apply("Cast", to=TensorProto.DOUBLE)

    def sum(self, axis: int, keepdims: bool = True) -> "Value":
        return self.apply("ReduceSum", _integers([axis]), keepdims=int(keepdims))

    def take(self, indices: Any, axis: int) -> "Value":
        return self.apply("Gather", _integers(indices), axis=axis)

    def beside(self, *others: "Value") -> "Value":
        return self.apply("Concat", *others, axis=1)

    def clip(self, low: float, high: float) -> "Value":
        return self.apply("Max", float(low)).apply("Min", float(high))

    def __add__(self, other: Any) -> "Value":
        return self.apply("Add", other)

    def __sub__(self, other: Any) -> "Value":
        return self.apply("Sub", other)

    def __rsub__(self, other: Any) -> "Value":
        return self.constant(other) - self

    def __mul__(self, other: Any) -> "Value":
        return self.apply("Mul", other)

    def __truediv__(self, other: Any) -> "Value":
        return self.apply("Div", other)

    def __matmul__(self, other: Any) -> "Value":
        return self.apply("MatMul", other)

    def __neg__(self) -> "Value":
        return self.apply("Neg")

    def __gt__(self, other: Any) -> "Value":
        """1 where it is larger, and 0 elsewhere."""
        return self.apply("Greater", other).as_double()

    def __ge__(self, other: Any) -> "Value":
        return 1.0 - self.apply("Less", other).as_double()


def _columns_of(operator: Any) -> list[Any]:
    """An operator's inputs in the model's order. skl2onnx makes one of each column of a frame."""
    model, inputs = operator.raw_operator, list(operator.inputs)
    model = model.estimator if isinstance(model, Wrapper) else model
    if not all(it.is_root for it in inputs):
        return inputs
    if len(inputs) > 1 and hasattr(model, "feature_names_in_"):
        by_name = {it.raw_name: it for it in inputs}
        if missing := [name for name in model.feature_names_in_ if name not in by_name]:
            raise ValueError(f"the input lacks the model's columns {missing}")
        inputs = [by_name[name] for name in model.feature_names_in_]
    widths = [width for it in inputs for width in it.type.shape[1:]]
    if widths and all(isinstance(it, int) for it in widths) and sum(widths) != model.n_features_in_:
        raise ValueError(
            f"the input has {sum(widths)} columns, but the model takes {model.n_features_in_}"
        )
    return inputs


def _integers(values: Any) -> Any:
    return np.asarray(values, dtype=np.int64)
