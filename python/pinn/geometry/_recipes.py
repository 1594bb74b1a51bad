"""The library's shapes and partitions are copied and pickled as the calls that made them."""

import copyreg
import operator
import weakref
from typing import Any

from .. import _core

_recipes: weakref.WeakKeyDictionary[Any, tuple[Any, ...]] = weakref.WeakKeyDictionary()


def made(function: str, *arguments: Any) -> Any:
    """What the library's `function` gives. A method goes by its class, as "Geometry.named" does."""
    result = operator.attrgetter(function)(_core)(*arguments)
    _recipes[result] = function, *arguments
    return result


for _kind in (_core.Geometry, _core.Partition):
    copyreg.pickle(_kind, lambda one: (made, _recipes[one]))
