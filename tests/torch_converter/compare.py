"""Converts a module or a function, and compares the result with torch."""

import numpy as np
import onnx
import torch
from torch.utils import _pytree as pytree

import onnx_ops
from onnx_ops.converters import from_torch


class Function(torch.nn.Module):
    """A module of one input. Return a list to check many cases for the price of one export."""

    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def convert(module, *args, **options):
    """Convert, and check that the result is valid ONNX."""
    module = module if isinstance(module, torch.nn.Module) else Function(module)
    model = from_torch(module, args, **options)
    onnx.checker.check_model(model, full_check=True)
    return model


def run(model, *args):
    session = onnx_ops.InferenceSession(model)
    names = [each.name for each in session.get_inputs()]
    return session.run(None, dict(zip(names, [x.numpy() for x in args], strict=True)))


def assert_matches(model, module, *args, tolerance=0.0):
    with torch.no_grad():
        expected = pytree.tree_leaves(module(*args))
    for position, (got, want) in enumerate(zip(run(model, *args), expected, strict=True)):
        np.testing.assert_allclose(
            got, want.numpy(), tolerance, tolerance, err_msg=f"output {position}", strict=True
        )


def operators(model):
    return [node.op_type for node in model.graph.node]
