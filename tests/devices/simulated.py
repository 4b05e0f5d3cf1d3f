"""A second torch device, for machines without a GPU.

Its tensors keep their values on the CPU, and its operators refuse CPU tensors as CUDA's do. torch
has room for one such device and cannot drop it again, so `install` needs a process of its own.
"""

from functools import partial

import torch
from torch.utils import _pytree as pytree
from torch.utils import backend_registration

NAME = "simulated"

aten = torch.ops.aten
# CUDA takes these operators' indices from the CPU too.
_INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)
# The part of CUDA's autocast rules that the backbones meet.
_IN_BF16 = (
    "linear",
    "conv2d",
    "matmul",
    "bmm",
    "baddbmm",
    "einsum",
    "scaled_dot_product_attention",
)
_IN_FP32 = (aten.layer_norm.default, aten.softmax.int, aten.log_softmax.int)
_libraries = []  # a library's kernels go when it does


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset()}
        tensor = torch.Tensor._make_wrapper_subclass(
            cls, values.shape, dtype=values.dtype, device=torch.device(NAME, 0), **layout
        )
        # Assigning to `.data` swaps a tensor's storage and leaves its attributes.
        tensor.untyped_storage().values = values
        return tensor

    def __repr__(self):
        return f"OnDevice({_values(self)})"

    def tolist(self):
        return _values(self).tolist()

    @classmethod
    def __torch_dispatch__(cls, operator, types, args=(), kwargs=None):
        # Inference mode skips the layer that breaks such operators into plain ones.
        if operator.has_kernel_for_dispatch_key("CompositeImplicitAutograd"):
            return operator.decompose(*args, **(kwargs or {}))
        _refuse_what_cuda_would(operator, args, kwargs or {})
        return _compute(operator, *args, **(kwargs or {}))


def _values(tensor):
    return tensor.untyped_storage().values if isinstance(tensor, OnDevice) else tensor


def _refuse_what_cuda_would(operator, args, kwargs):
    if operator.namespace == "mkldnn":
        raise RuntimeError(f"{operator} runs only on the CPU")
    if operator is aten.copy_.default:
        return
    operands = (args[0], args[2:]) if operator.overloadpacket in _INDEXING else (args, kwargs)
    written = args[0] if operator._schema.is_mutable else None
    for operand in pytree.tree_leaves(operands):
        on_cpu = isinstance(operand, torch.Tensor) and operand.is_cpu
        if isinstance(operand, torch.Generator) or (
            on_cpu and (operand.dim() or operand is written)
        ):
            raise RuntimeError(f"Expected all of {operator}'s arguments to be on the same device")


def _compute(operator, *args, **kwargs):
    destination = kwargs.get("device")
    if destination is not None:
        kwargs["device"] = torch.device("cpu")
    plain_args, plain_kwargs = pytree.tree_map(_values, (args, kwargs))
    result = operator(*plain_args, **plain_kwargs)
    if destination is not None and destination.type == "cpu":
        return result
    given = pytree.tree_leaves((args, kwargs)) if operator._schema.is_mutable else []

    def on_device(values):
        for tensor in given:
            if _values(tensor) is values:  # changed in place, perhaps in shape too
                if (tensor.shape, tensor.stride()) != (values.shape, values.stride()):
                    tensor.data = OnDevice(values)
                return tensor
        # A view is an inference tensor only if its base is one.
        mode = args[0].is_inference() if operator.is_view else torch.is_inference_mode_enabled()
        with torch.inference_mode(mode):
            return OnDevice(values)

    return pytree.tree_map_only(torch.Tensor, on_device, result)


def _copy_from(source, destination, non_blocking=False):
    _values(destination).copy_(_values(source))
    return destination


def _autocast(operator, dtype, *args, **kwargs):
    def cast(tensor):
        return tensor.to(dtype) if tensor.is_floating_point() else tensor

    with torch.autocast(NAME, enabled=False):
        args, kwargs = pytree.tree_map_only(OnDevice, cast, (args, kwargs))
        return operator(*args, **kwargs)


class _Backend(backend_registration._DummyBackendModule):
    def get_amp_supported_dtype(self):
        return [torch.bfloat16, torch.float16]


def install():
    backend_registration._setup_privateuseone_for_python_backend(NAME, _Backend())
    torch.autograd.set_multithreading_enabled(False)  # the device has no streams to run a thread on
    kernels, others = torch.library.Library("aten", "IMPL"), torch.library.Library("_", "IMPL")
    _libraries.extend([kernels, others])
    for factory in (aten.empty.memory_format, aten.empty_strided.default):
        kernels.impl(factory, partial(_compute, factory), "PrivateUse1")
    kernels.impl("_copy_from", _copy_from, "PrivateUse1")
    others.fallback(torch.library.fallthrough_kernel, "AutocastPrivateUse1")
    rules = {getattr(aten, name).default: torch.bfloat16 for name in _IN_BF16}
    for operator, dtype in (rules | dict.fromkeys(_IN_FP32, torch.float32)).items():
        kernels.impl(operator, partial(_autocast, operator, dtype), "AutocastPrivateUse1")
