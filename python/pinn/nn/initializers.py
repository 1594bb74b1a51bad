"""Initialisers by name, for a module of your own."""

from ._base import initializer_of as get

__all__ = ["get"]
