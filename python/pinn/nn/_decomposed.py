"""A network for each subdomain."""

import copy
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _core, config
from .._live import resolved
from ..geometry import Partition
from ._base import NN
from ._fnn import FNN


class Decomposed(NN):
    """A network for each subdomain, which sees it scaled to [−1, 1] along every axis.

    If the partition overlaps, the solution is the sum of the networks times windows (FBPINN).
    Otherwise each point uses the network of its subdomain, and a model couples the networks as the
    PDE's `interfaces` say (XPINN, cPINN). `weights` holds the subdomains' weights one after
    another.

    Args:
        networks: The architecture of all subdomains, or a list with one for each; their weights are
            not used. They may have no feature transform or normalization. The output transform and
            factors of the first apply to the whole solution, and the others may have none.
        partition: The subdomains. Each rank trains a contiguous range of them.
        coarse: Further partitions, each of which adds a sum of networks like the first. Each must
            overlap, or have a single subdomain.
    """

    def __init__(
        self, networks: FNN | Sequence[FNN], partition: Partition, coarse: Sequence[Partition] = ()
    ) -> None:
        super().__init__()
        forms = list(networks) if isinstance(networks, Sequence) else [networks]
        if not forms or not all(isinstance(f, FNN) and f._in_library_order() for f in forms):
            raise TypeError("a decomposed network is made of FNNs that the fused engine can run")
        self.partition, self.coarse = partition, tuple(coarse)
        self._output_transform = forms[0]._output_transform
        # The networks are kept in a tuple, so that their parameters do not become this module's.
        self._forms = (copy.copy(forms[0]), *forms[1:])
        self._forms[0]._output_transform = None
        self._sum: _core.FNN | None = self._made_of(self._forms)
        seed = int(torch.randint(2**62, ()))
        self.weights = torch.nn.Parameter(self._sum.initial_parameters(seed).to(config.real(torch)))

    def apply_feature_transform(self, transform: Any) -> None:
        raise TypeError(
            "a decomposed network scales the points itself, and has no feature transform"
        )

    def forward(self, inputs: Tensor) -> Tensor:
        self._sum = self._sum or self._made_of(self._forms)
        return self._transform_output(inputs, self._sum(resolved(self.weights), inputs))

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_sum": None}

    def _made_of(self, forms: Sequence[FNN]) -> _core.FNN:
        descriptions = [form._description() for form in forms]
        return _core.decomposed(descriptions, self.partition._core, [p._core for p in self.coarse])

    def _description(self) -> _core.FNN:
        first = copy.copy(self._forms[0])
        first._output_transform = self._output_transform
        return self._made_of([first, *self._forms[1:]])

    def _in_library_order(self) -> list[Tensor] | None:
        return [self.weights]
