"""Activations by name, for a module of your own."""

from ._base import activation_of as get

__all__ = ["get"]
