"""Kernel values as ONNX graphs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from ._graph import Value

Floats = NDArray[np.float64]


def kernel_values(x: Value, vectors: Floats, params: dict[str, Any]) -> Value:
    """K(x, vector), with a column for each vector. ``params["gamma"]`` must be a number."""
    if params["kernel"] == "rbf":
        # Centred, so that a large offset costs no digits.
        center = vectors.mean(axis=0)
        x, vectors = x - center, vectors - center
        distances = x @ (-2 * vectors.T) + (x * x).sum(1) + (vectors**2).sum(axis=1)
    elif params["kernel"] in ("laplacian", "chi2"):
        distances = _summed_over_features(x, vectors, params["kernel"])
    else:
        return _of_products(x @ vectors.T, params)
    return (distances * -params["gamma"]).apply("Exp")


def own_values(x: Value, params: dict[str, Any]) -> Value | float:
    """K(x, x)."""
    if params["kernel"] in ("rbf", "laplacian", "chi2"):
        return 1.0
    return _of_products((x * x).sum(1), params)


def _of_products(products: Value, params: dict[str, Any]) -> Value:
    if params["kernel"] == "linear":
        return products
    if params["kernel"] not in ("poly", "sigmoid"):
        raise ValueError(f"the {params['kernel']!r} kernel can't be exported")
    shifted = products * params["gamma"] + float(params["coef0"])
    if params["kernel"] == "sigmoid":
        return shifted.apply("Tanh")
    return shifted.apply("Pow", float(params["degree"]))


def _summed_over_features(x: Value, vectors: Floats, kernel: str) -> Value:
    """A loop over the features, which needs no array of rows × vectors × features."""
    prefix = f"{x.name}_{kernel}_"

    def node(operator: str, inputs: list[str], output: str, **attributes: Any) -> Any:
        names = [prefix + name for name in inputs]
        return helper.make_node(operator, names, [prefix + output], **attributes)

    def declare(name: str, rank: int) -> Any:
        return helper.make_tensor_value_info(prefix + name, TensorProto.DOUBLE, [None] * rank)

    term = [node("Abs", ["gap"], "term")]
    if kernel == "chi2":
        # Where both are 0, so is the term.
        tiny = numpy_helper.from_array(np.array(np.finfo(np.float64).tiny))
        term = [
            node("Constant", [], "tiny", value=tiny),
            node("Add", ["x", "z"], "both"),
            node("Max", ["both", "tiny"], "divisor"),
            node("Mul", ["gap", "gap"], "square"),
            node("Div", ["square", "divisor"], "term"),
        ]
    nodes = [node("Sub", ["x", "z"], "gap"), *term, node("Add", ["sum", "term"], "next")]
    inputs = [declare("sum", 2), declare("x", 2), declare("z", 1)]
    body = helper.make_graph(nodes, prefix + "step", inputs, [declare("next", 2)])
    zeros = x.sum(1) @ np.zeros((1, len(vectors)))
    columns = x.apply("Transpose", perm=[1, 0]).apply("Unsqueeze", np.array([2], dtype=np.int64))
    return zeros.apply("Scan", columns, vectors.T, body=body, num_scan_inputs=2)
