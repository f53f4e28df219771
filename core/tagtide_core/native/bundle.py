"""Bundles: named groups of arrays and numbers that kernels share and may grow in place."""

import inspect
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, get_args

import numba
import numpy as np
from numba.experimental import structref
from numba.extending import overload
from numpy.typing import NDArray

from tagtide_core.native.bundle_type import BundleType, blank, field
from tagtide_core.native.compile import kernel

Bytes = Annotated[NDArray[Any], np.uint8]
Ints = Annotated[NDArray[Any], np.int32]
Longs = Annotated[NDArray[Any], np.int64]
Floats = Annotated[NDArray[Any], np.float64]
Records = NDArray[Any]
"""An array of a structured dtype. As a field, write `Annotated[Records, DTYPE]`."""

_SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean}

if TYPE_CHECKING:
    _Proxy = object
else:
    _Proxy = structref.StructRefProxy


class Bundle(_Proxy):
    """Declare fields by annotation. `Cls()` has zeros, empty arrays and blank nested bundles.

    Only kernels can set fields. Python can read them, at a few microseconds a read.
    """

    _classes: ClassVar[dict[str, type["Bundle"]]] = {}
    native: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        fields = inspect.get_annotations(cls)
        native = BundleType(cls.__name__, [(name, _native(hint)) for name, hint in fields.items()])
        if Bundle._classes.setdefault(cls.__name__, cls) is not cls:
            raise TypeError(f"two bundles are named {cls.__name__}")
        cls.native = native
        cls._create = _kernel_of(cls, "new", lambda: blank(native))  # type: ignore[attr-defined]
        overload(cls, strict=False)(lambda: lambda: blank(native))
        for name in fields:
            setattr(cls, name, _getter(cls, name))

    def __new__(cls) -> Self:
        return cls._create()  # type: ignore[attr-defined, no-any-return]

    @staticmethod
    def _numba_box_(native: Any, memory: Any) -> Any:
        bundle: Any = object.__new__(Bundle._classes[native.name])
        bundle._type, bundle._meminfo = native, memory
        return bundle


structref.define_boxing(BundleType, Bundle)


def _native(hint: Any) -> Any:
    if isinstance(hint, type):
        return hint.native if issubclass(hint, Bundle) else _SCALARS[hint]
    detail = get_args(hint)[1]
    if isinstance(detail, numba.types.Type):
        return detail
    return numba.from_dtype(np.dtype(detail))[::1]


def _getter(owner: type, name: str) -> property:
    return property(_kernel_of(owner, name, lambda bundle: field(bundle, name)))


def _kernel_of(owner: type, name: str, function: Any) -> Any:
    # The cache names its files by these two, and stamps them by the owner's source.
    function.__qualname__ = f"{owner.__name__}.{name}"
    function.__module__ = owner.__module__
    return kernel(function)
