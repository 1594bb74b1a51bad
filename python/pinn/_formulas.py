"""The library's formulas as torch code, which can be traced and exported."""

from dataclasses import dataclass

import torch
from torch import Tensor

# The keys are the values of the library's Formula::Op, where 0 is a coordinate and 1 a constant.
_BINARY = {2: torch.add, 3: torch.sub, 4: torch.mul, 5: torch.div, 9: torch.atan2}
_UNARY = {6: torch.sqrt, 7: torch.sin, 8: torch.cos}


@dataclass(frozen=True)
class Formula:
    """A function from points (N, dim) to (N, 1), stored as data and so saved with a network."""

    steps: list[tuple[int, int, int, float]]

    def __call__(self, x: Tensor) -> Tensor:
        values: list[Tensor] = []
        for op, a, b, value in self.steps:
            if op in _BINARY:
                values.append(_BINARY[op](values[a], values[b]))  # type: ignore[operator]
            elif op in _UNARY:
                values.append(_UNARY[op](values[a]))
            else:
                values.append(x[:, a : a + 1] if op == 0 else x.new_full((), value))
        return values[-1].expand(x.shape[0], 1)
