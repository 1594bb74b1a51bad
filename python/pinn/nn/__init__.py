"""Networks. `FNN` and `PFNN` run on the fused engine; any other `torch.nn.Module` on autograd."""

from ._base import NN
from ._export import export, export_onnx
from ._features import FourierFeatures, Normalization, PeriodicFeatures, adapt
from ._fnn import FNN, PFNN, load
from ._multiscale import MsFFN, STMsFFN

__all__ = [
    "FNN",
    "NN",
    "PFNN",
    "FourierFeatures",
    "MsFFN",
    "Normalization",
    "PeriodicFeatures",
    "STMsFFN",
    "adapt",
    "export",
    "export_onnx",
    "load",
]
