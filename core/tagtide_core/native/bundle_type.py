"""Teach numba the type behind a bundle: a struct reference whose fields lean steps can reach."""

from typing import Any

from numba import types
from numba.core import cgutils, errors, imputils
from numba.core.typing.templates import AttributeTemplate
from numba.experimental import structref
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

_DATA_FIELD = 3
"""Where numba's allocation header keeps the address of the payload, counted in pointers."""


class BundleType(types.StructRef):  # type: ignore[misc]
    def __init__(self, name: str, fields: list[tuple[str, Any]]) -> None:
        super().__init__(fields)
        # numba's own name spells out every nested field, in every symbol.
        self.name = name


class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = BundleType

    def generic_resolve(self, native: Any, name: str) -> Any:
        return native.field_dict.get(name)


def _fields(context: Any, builder: Any, native: Any, bundle: Any) -> Any:
    header = cgutils.create_struct_proxy(native)(context, builder, value=bundle).meminfo
    payload = native.get_data_type()
    address_type = context.data_model_manager[payload].get_value_type().as_pointer()
    pointers = builder.bitcast(header, address_type.as_pointer())
    address = builder.load(builder.gep(pointers, [cgutils.int32_t(_DATA_FIELD)]))
    # The payload never moves, so loops need not load its address again.
    address.set_metadata("invariant.load", builder.module.add_metadata([]))
    return cgutils.create_struct_proxy(payload)(context, builder, ref=address)


def _get(context: Any, builder: Any, native: Any, bundle: Any, name: str) -> Any:
    value = getattr(_fields(context, builder, native, bundle), name)
    return imputils.impl_ret_borrowed(context, builder, native.field_dict[name], value)


def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    native, given = signature.args
    kind, fields = native.field_dict[name], _fields(context, builder, native, arguments[0])
    value = context.cast(builder, arguments[1], given, kind)
    if context.data_model_manager[kind].contains_nrt_meminfo():
        if not context.enable_nrt:
            raise errors.TypingError(f"a lean step cannot set {native.name}.{name}")
        context.nrt.incref(builder, kind, value)
        context.nrt.decref(builder, kind, getattr(fields, name))
    setattr(fields, name, value)


@intrinsic  # type: ignore[untyped-decorator]
def blank(typing: Any, kind: Any) -> Any:
    """A new bundle, all zero but for its nested bundles, which are blank too."""

    def build(context: Any, builder: Any, native: Any) -> Any:
        signature, allocate = structref.new._defn(typing, types.TypeRef(native))
        bundle = allocate(context, builder, signature, ())
        fields = _fields(context, builder, native, bundle)
        for name, inner in native.field_dict.items():
            if isinstance(inner, BundleType):
                setattr(fields, name, build(context, builder, inner))
        return bundle

    native = kind.instance_type
    return native(kind), lambda context, builder, *_: build(context, builder, native)


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def field(typing: Any, native: Any, name: Any) -> Any:
    """`getattr` with a constant name. numba's own never lets go of the value."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _get(context, builder, native, arguments[0], name.literal_value)

    return native.field_dict[name.literal_value](native, name), generate


register_model(BundleType)(models.StructRefModel)
infer_getattr(_Fields)
lower_getattr_generic(BundleType)(_get)
lower_setattr_generic(BundleType)(_set)
