"""Names for the types that users' functions take and give."""

from collections.abc import Callable, Mapping
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

Array = NDArray[Any]
Flags = NDArray[np.bool_]
FilePath = str | PathLike[str]
LossWeights = ArrayLike | Mapping[str, float]

#: A function of NumPy points (N, dim) that returns shape (N, k), shape (N) or a number.
ArrayFunction = Callable[[Array], Any]
#: A function of the points and of the solution at them.
Operator = Callable[[Tensor, Tensor], Any]
