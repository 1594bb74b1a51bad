"""Fully connected networks, with or without branches."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import Linear, ModuleList

from .. import _core
from .._calls import in_model, watching_variables
from .._formulas import Formula
from .._types import FilePath
from ..variable import take_values
from ._base import FUSED_ACTIVATIONS, NN, Activation, activation_of, make_linear, refuse
from ._features import FourierFeatures, Normalization, PeriodicFeatures, embed


class FNN(NN):
    """A fully connected network. Its weights are `linears.K.weight` and `linears.K.bias`.

    A point goes through the feature transform, `normalization`, `periodic`, `fourier`, the layers,
    `factors` and the output transform.

    Args:
        layer_sizes: Neurons, from the inputs to the outputs. With a feature transform, the first
            number follows what that gives.
        activation: "tanh", "sin", "sigmoid", "swish", "gelu", "elu" or "relu". With "selu", a
            function, or a list with one for each layer, the network runs on autograd.
        kernel_initializer: "Glorot", "He" or "LeCun", then " normal" or " uniform".
        regularization: Not supported.
        dropout_rate: Not supported.
        normalization: As `adapt` gives it.
        periodic: Inputs in which the network is exactly periodic.
        fourier: Random Fourier features, which help with fine detail.
        factors: What multiplies the outputs, one for all or one for each, where None is 1. A
            shape's `distance_factor()` holds an output at zero on the boundary.
    """

    def __init__(
        self,
        layer_sizes: Sequence[Any],
        activation: str | Activation | Sequence[str | Activation],
        kernel_initializer: str = "Glorot uniform",
        regularization: Any = None,
        dropout_rate: float = 0,
        *,
        normalization: Normalization | None = None,
        periodic: Sequence[PeriodicFeatures] = (),
        fourier: FourierFeatures | None = None,
        factors: Sequence[Formula | None] = (),
    ) -> None:
        super().__init__()
        refuse(regularization=regularization, dropout_rate=dropout_rate)
        self.activation: Activation | list[Activation]
        if isinstance(activation, str) or callable(activation):
            self.activation = activation_of(activation)
        elif len(activation) == len(layer_sizes) - 1:
            self.activation = [activation_of(one) for one in activation]
        else:
            raise ValueError(f"{len(layer_sizes) - 1} layers need as many activations in a list")
        self._widths = [np.atleast_1d(size).astype(int).tolist() for size in layer_sizes]
        self._initializer = kernel_initializer
        self._normalization = normalization or Normalization()
        self._periodic = tuple(periodic)
        self._asked_fourier = self._fourier = fourier or FourierFeatures()
        self._factors = tuple(factors)
        self._has_run = False
        self._make_layers()

    def forward(self, inputs: Tensor) -> Tensor:
        y = self._transform_input(inputs)
        if y.shape[-1] != self._widths[0][0]:
            self._fit_to(y.shape[-1])
        self._has_run = True
        y = embed(y, self._normalization, self._periodic, self._fourier)
        for k, layer in enumerate(self.linears):
            if isinstance(layer, ModuleList):
                parts = torch.split(y, self._widths[k], 1)
                y = torch.cat([branch(part) for branch, part in zip(layer, parts, strict=True)], 1)
            else:
                y = layer(y)
            if k + 1 < len(self.linears):
                y = (self.activation[k] if isinstance(self.activation, list) else self.activation)(
                    y
                )
        if self._factors:
            pairs = zip(y.chunk(len(self._factors), 1), self._factors, strict=True)
            y = torch.cat([part * factor(inputs) if factor else part for part, factor in pairs], 1)
        return self._transform_output(inputs, y)

    def _make_layers(self) -> None:
        self._fourier = self._asked_fourier
        checked = self._description()
        self._widths = checked.widths
        self._fourier = FourierFeatures(frequencies=checked.options.fourier.frequencies)
        point = torch.zeros(1, self._widths[0][0])
        before = [embed(point, self._normalization, self._periodic, self._fourier).shape[1]]
        self.linears = ModuleList()
        for widths in self._widths[1:]:
            if len(before) == 1:
                self.linears.append(make_linear(before[0], widths, self._initializer))
            else:
                pairs = zip(before, widths, strict=True)
                self.linears.append(
                    ModuleList(make_linear(i, [o], self._initializer) for i, o in pairs)
                )
            before = widths

    def _fit_to(self, inputs: int) -> None:
        if self._input_transform is None or self._has_run:
            source = "its feature transform gives" if self._input_transform else "the points have"
            raise ValueError(
                f"the first layer takes {self._widths[0][0]} inputs, but {source} {inputs}"
            )
        dtype = next(self.parameters()).dtype
        self._widths[0] = [inputs]
        self._make_layers()
        self.to(dtype)

    def _activation_name(self) -> str | None:
        names = (name for name, known in FUSED_ACTIVATIONS.items() if known is self.activation)
        return next(names, None)

    def _description(self) -> _core.FNN:
        options = _core.FNNOptions()
        if self._initializer != "zeros":
            options.initializer = self._initializer
        options.transforms = transforms_of(self._input_transform, self._output_transform)
        options.normalization = _core.Normalization(*astuple(self._normalization))
        options.periodic = [_core.PeriodicFeatures(*astuple(one)) for one in self._periodic]
        options.fourier = _core.FourierFeatures(*astuple(self._fourier))
        options.factors = [
            _core.Formula(factor.steps if factor else []) for factor in self._factors
        ]
        return _core.FNN(self._widths, self._activation_name() or "tanh", options)

    def _in_library_order(self) -> list[Tensor] | None:
        """Its weights; None if it has been changed into something that the library lacks."""
        tensors: list[Tensor] = []
        for layer in self.linears:
            branches = list(layer) if isinstance(layer, ModuleList) else [layer]
            linears = [b for b in branches if type(b) is Linear and b.bias is not None]
            tensors += [linear.weight for linear in linears] + [linear.bias for linear in linears]
        is_plain = (
            getattr(self.forward, "__func__", None) is FNN.forward
            and self._activation_name() is not None
            and len(tensors) == len(list(self.parameters()))
            and all(tensor.requires_grad for tensor in tensors)
            and not any(m._forward_hooks or m._forward_pre_hooks for m in self.modules())
        )
        return tensors if is_plain else None


class PFNN(FNN):
    """A network that splits into branches, which share no weights from there on.

    In [2, 30, [20, 10], 2], a shared layer of 30 feeds two branches with one output each. A last
    layer such as [2, 1] gives each branch its own number of outputs.
    """


def transforms_of(
    features: Callable[[Tensor], Tensor] | None, outputs: Callable[[Tensor, Tensor], Tensor] | None
) -> _core.Transforms:
    return _core.Transforms(features and in_model(features), outputs and in_model(outputs))


def assign(tensors: Sequence[Tensor], flat: Tensor) -> None:
    pieces = torch.split(flat, [tensor.numel() for tensor in tensors])
    for tensor, piece in zip(tensors, pieces, strict=True):
        tensor.data.copy_(piece.view(tensor.shape))


def load(
    path: FilePath,
    feature_transform: Callable[[Tensor], Tensor] | None = None,
    output_transform: Callable[[Tensor, Tensor], Tensor] | None = None,
) -> FNN:
    """The network of a model or a checkpoint that was saved from Python or C++.

    A file cannot hold code, so a network that had transforms needs the same ones here. None, or
    others, is an error. It involves no other rank.
    """
    with watching_variables(loading=True) as used:
        saved = _core.load(path, transforms_of(feature_transform, output_transform))
    take_values(used.values(), saved.variables)
    options = saved.fnn.options
    with torch.random.fork_rng([]):
        net = FNN(
            saved.fnn.widths,
            saved.fnn.activation,
            options.initializer,
            normalization=Normalization(options.normalization.mean, options.normalization.variance),
            periodic=[PeriodicFeatures(p.axis, p.period, p.harmonics) for p in options.periodic],
            fourier=FourierFeatures(frequencies=options.fourier.frequencies),
            factors=[Formula(factor.steps) if factor.steps else None for factor in options.factors],
        ).to(saved.parameters.dtype)
    net._input_transform, net._output_transform = feature_transform, output_transform
    net._has_run = True
    assign(net._in_library_order() or [], saved.parameters)
    return net
