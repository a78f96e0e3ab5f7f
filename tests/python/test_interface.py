"""What programs may rely on. A release may add names, keywords and attributes, and change none of these."""

import contextlib
import dataclasses
import importlib
import inspect
import pkgutil
import types
from pathlib import Path

import lanesort
import pytest
from lanesort import _core
from lanesort._frameworks.base import require_version

ORDER = "axis=-1, descending=False, stable=True, nan_largest=False, offsets=None"
PLACE = "threads=None, device=None"
METHOD = f"algorithm='auto', check=True, {PLACE}, memory_limit=None"
GROUPS = f"keepdims=False, offsets=None, check=True, {PLACE}"
QUANTILE = f"(x, q, /, axis=None, *, method='linear', {GROUPS})"
TORCH_MEDIAN = "(input, dim=None, keepdim=False, *, out=None, axis=None)"
TORCH_QUANTILE = "(input, q, dim=None, keepdim=False, *, interpolation='linear', out=None, axis=None)"

# A function's signature, or a class's fields with their defaults.
PUBLIC = {
    "lanesort": {
        "sort": f"(x, /, *, {ORDER}, return_indices=False, out=None, index_dtype=None, {METHOD})",
        "argsort": f"(x, /, *, {ORDER}, index_dtype=None, {METHOD})",
        "sort_by_key": f"(keys, /, *payloads, {ORDER}, out=None, {METHOD})",
        "lexsort": f"(columns, /, *, descending=False, nan_largest=False, index_dtype=None, {PLACE})",
        "top_k": "(x, k, /, *, axis=-1, mode='largest', sorted=True, nan_largest=False, lengths=None, "
        f"offsets=None, fill=None, out=None, index_dtype=None, check=True, {PLACE})",
        "unique": "(x, /, return_index=False, return_inverse=False, return_counts=False, axis=None, *, "
        f"equal_nan=True, index_dtype=None, {PLACE})",
        "group_by": "(keys, /, *, axis=None, size=None, num_groups=None, equal_nan=True, index_dtype=None, "
        f"check=True, {PLACE})",
        "kth": "(x, k, /, *, axis=-1, descending=False, nan_largest=False, offsets=None, index_dtype=None, "
        f"check=True, {PLACE})",
        "quantile": QUANTILE,
        "nanquantile": QUANTILE,
        "median": f"(x, /, axis=None, *, {GROUPS})",
        "nanmedian": f"(x, /, axis=None, *, {GROUPS})",
        "filter_logits": "(logits, /, *, top_k=None, top_p=None, temperature=None, out=None, check=True, "
        "threads=None)",
        "info": "()",
        "Info": "version targets gpus problem",
        "GpuInfo": "name memory_size compute_capability multiprocessors driver_version target tuning",
        "SortResult": "values indices",
        "TopKResult": "values indices",
        "KthResult": "values indices",
        "Groups": "values indices inverse_indices counts order offsets num_groups",
    },
    "lanesort.torch": {
        "sort": "(input, dim=-1, descending=False, *, stable=False, out=None, axis=None)",
        "argsort": "(input, dim=-1, descending=False, *, stable=False, out=None, axis=None)",
        "topk": "(input, k, dim=-1, largest=True, sorted=True, *, out=None, axis=None)",
        "unique": "(input, sorted=True, return_inverse=False, return_counts=False, dim=None)",
        "unique_consecutive": "(input, return_inverse=False, return_counts=False, dim=None)",
        "kthvalue": "(input, k, dim=-1, keepdim=False, *, out=None, axis=None)",
        "median": TORCH_MEDIAN,
        "nanmedian": TORCH_MEDIAN,
        "mode": "(input, dim=-1, keepdim=False, *, out=None, axis=None)",
        "quantile": TORCH_QUANTILE,
        "nanquantile": TORCH_QUANTILE,
        "LogitsFilter": "top_k=None top_p=None temperature=None",
        "enable": "(*, devices=('cuda',))",
        "disable": "()",
        "is_enabled": "(device=None)",
        "stats": "(*, reset=False)",
        "Redirect": "",
        "Routing": "",
        "Stats": "served declined",
    },
    "lanesort.distributed": {
        "sort": "(keys, /, *payloads, descending=False, nan_largest=False, group=None)",
    },
}

SORTING = "Tensor keys, ScalarType index_dtype, int axis, int flags, Tensor? offsets, bool check, int threads"
OPERATORS = {
    "sort": f"({SORTING}) -> (Tensor, Tensor)",
    "argsort": f"({SORTING}) -> Tensor",
    "lexsort": "(Tensor[] columns, int[] flags, ScalarType index_dtype, int threads) -> Tensor",
    "top_k": "(Tensor keys, SymInt k, int axis, int flags, ScalarType index_dtype, Tensor? lengths, "
    "bool check, int threads) -> (Tensor, Tensor)",
    "unique": "(Tensor keys, int flags, int wanted, ScalarType index_dtype, SymInt? size, bool check, "
    "int threads) -> (Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor)",
    "kth": "(Tensor keys, int flags, int threads, int axis, SymInt[]? ranks, float[]? quantiles, "
    "Tensor? places, Tensor? offsets) -> (Tensor, Tensor, Tensor)",
    "filter_logits": "(Tensor logits, int flags, int threads, SymInt top_k, float top_p, float temperature, "
    "Tensor? row_top_k, Tensor? row_top_p, Tensor? row_temperature) -> Tensor",
}
SORTING_V2 = "Tensor keys, int flags, int threads, int axis, Tensor? offsets"
OPERATORS_V2 = {
    "sort": f"({SORTING_V2}) -> (Tensor, Tensor)",
    "argsort": f"({SORTING_V2}) -> Tensor",
    "lexsort": "(Tensor[] columns, int flags, int threads, int[] orders) -> Tensor",
    "top_k": "(Tensor keys, int flags, int threads, int axis, SymInt k, Tensor? lengths) -> (Tensor, Tensor)",
    "unique": "(Tensor keys, int flags, int threads, int wanted, SymInt? size) "
    "-> (Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor)",
}


def describe(public):
    if dataclasses.is_dataclass(public):
        return " ".join(
            field.name + ("" if field.default is dataclasses.MISSING else f"={field.default!r}")
            for field in dataclasses.fields(public)
        )
    if isinstance(public, type):
        return " ".join(getattr(public, "_fields", ()))
    parameters = inspect.signature(public).parameters.values()
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters]))


@pytest.mark.parametrize("name", PUBLIC)
def test_names_and_signatures(name):
    if name != "lanesort":
        pytest.importorskip("torch")
    module = importlib.import_module(name)
    found = {
        each: describe(public)
        for each, public in vars(module).items()
        if not each.startswith("_")
        and not (isinstance(public, types.ModuleType) and public.__name__ in PUBLIC)
    }
    assert found == PUBLIC[name]
    assert set(module.__all__) - {"__version__"} == set(found)


@pytest.mark.parametrize("name", PUBLIC)
def test_every_public_module_is_pinned(name):
    folder = Path(lanesort.__file__).parent.joinpath(*name.split(".")[1:])
    modules = {f"{name}.{each.name}" for each in pkgutil.iter_modules([str(folder)]) if each.name[0] != "_"}
    assert modules == {each for each in PUBLIC if each.rpartition(".")[0] == name}


def test_version():
    assert [part.isdigit() for part in lanesort.__version__.split(".")] == [True] * 3


def test_info():
    info = lanesort.info()
    assert info.version == lanesort.__version__ and bool(info.gpus) != bool(info.problem)
    assert all(target.startswith(("sm_", "compute_")) for target in info.targets)


@pytest.mark.parametrize(
    ("found", "is_refused"), [("2.4.1+cu121", True), ("2.5.0a0", False), ("2.11.0", False)]
)
def test_too_old_a_framework_is_named(found, is_refused):
    with pytest.raises(ImportError, match=r"torch 2\.5 or later") if is_refused else contextlib.nullcontext():
        require_version("torch", found, "2.5")


def test_what_an_exported_program_stores():
    torch = pytest.importorskip("torch")
    importlib.import_module("lanesort.torch")
    from lanesort import _unique as groups
    from lanesort.torch._operators import COUNTED

    schemas = {str(each) for each in torch._C._jit_get_all_schemas() if each.name.startswith("lanesort::")}
    assert schemas == {
        *(f"lanesort::{name}{schema}" for name, schema in OPERATORS.items()),
        *(f"lanesort::{name}.v2{schema}" for name, schema in OPERATORS_V2.items()),
    }
    assert (_core.UNCHECKED, _core.INT32_INDICES) == (1 << 8, 1 << 9)
    sorting = _core.DESCENDING, _core.NAN_LARGEST, _core.UNSTABLE, _core.BITONIC, _core.RADIX
    assert sorting == (1, 2, 4, 8, 16)
    assert (_core.UNSORTED, _core.SEGMENTED) == (4, 8)
    assert (_core.NANS_APART, _core.CONSECUTIVE, _core.NUMBERED, COUNTED) == (1, 4, 8, 1 << 16)
    wanted = groups.FIRST_INDICES, groups.INVERSE, groups.COUNTS, groups.ORDER, groups.OFFSETS
    assert wanted == (1, 2, 4, 8, 16)
    placing = _core.SKIP_NANS, _core.HIGHER, _core.NEAREST, _core.BOTH, _core.FLOAT32_QUANTILES
    assert placing == (4, 8, 16, 24, 32)
    assert (_core.WITH_INDICES, _core.WITH_WEIGHTS, _core.WITHOUT_WAIT) == (1 << 17, 1 << 18, 1 << 19)
