"""Every row of docs/performance.md, in groups that can be measured apart."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Shape = int | tuple[int, ...]


@dataclass
class Row:
    name: str
    job: str  # an operation of lanesort-bench, or a function of the group's module
    keys: str  # a recipe, then optionally its parameter and a type, as in "zipf:1000 int32"
    shape: tuple[int, ...]
    options: dict[str, Any]


@dataclass
class Group:
    worker: str  # "native", or the module that measures the rows
    rows: list[Row]
    environment: dict[str, str] = field(default_factory=dict)


def spell(size: int) -> str:
    """Writes long round sizes as powers."""
    for base, exponent in (2, size.bit_length() - 1), (10, len(str(size)) - 1):
        if size >= 10**5 and size == base**exponent:
            return f"{base}^{exponent}"
    return str(size)


def row(about: str, job: str, keys: str, shape: Shape, **options: Any) -> Row:
    sizes = shape if isinstance(shape, tuple) else (shape,)
    return Row(f"{about} {'x'.join(map(spell, sizes))}", job, keys, sizes, options)


def sorts(about: str, keys: str, *shapes: Shape, **options: Any) -> list[Row]:
    return [row(about, "sort", keys, shape, **options) for shape in shapes]


ARRAYS = [
    *sorts("int32", "uniform", 2**20, 2**21, 2**22, 2**24, 2**26, 2**27),
    *sorts("float32", "normal", 2**24, 2**27),
    *sorts("int64", "uniform int64", 2**22, 2**24, 2**26, 2**27),
    *sorts("float64", "normal float64", 2**24),
    *sorts("uint8", "uniform uint8", 2**27),
    *sorts("int16", "uniform int16", 2**27),
    *sorts("int32 pairs", "uniform", 2**22, 2**24, 2**26, 2**27, payload=4),
    *sorts("int64 pairs", "uniform int64", 2**27, payload=4),
    *sorts("splat pairs", "splats", 2**24, payload=4, cub_bits=46),
    *sorts("sorted int32", "sorted", 2**27),
    *sorts("slowest known: sparse bits, int32", "and3", 2**25, 10 * 2**25),
    *sorts("the same as pairs,", "and3", 2**24, 10 * 2**24, payload=4),
    *sorts("slowest known: graph edges, int64", "edges", 2**25, 10 * 2**25),
    *sorts("int32, `radix`", "uniform", 2**24, algorithm="radix"),
    *sorts("int32, `bitonic`", "uniform", 2**24, algorithm="bitonic"),
    *sorts("a call, int32 pairs", "uniform", 1000, payload=4, calls=True),
    *(
        Row(name, "sort", f"below:{2**21} int32", shape, {"payload": 4, "ragged": ragged})
        for name, shape, ragged in [
            ("2^23 segments of 2", (2**23, 2), "equal"),
            ("2^21 segments of 1 to 16", (2**21, 16), "uniform"),
            ("2^20 segments of 1 to 24", (2**20, 24), "uniform"),
            ("2^20 heavy-tailed segments", (2**20, 4), "tail"),
            ("16 segments of 10^6", (16, 10**6), "equal"),
        ]
    ),
]

SORTS = [
    *sorts("float32", "normal", 2**22, 2**24, 2**26, 2**27),
    *sorts("int32", "uniform", 10**8, (16, 10**6)),
    *sorts("int64", "uniform int64", 2**24, 2**27, (16, 10**6)),
    *sorts("Zipf ids", "zipf:1000000", 2**24),
    *sorts("bfloat16", "normal bfloat16", 2**27, (256, 128256)),
    *sorts(
        "float32", "normal", *((2**26 // length, length) for length in (32, 256, 1024, 4096, 8192, 32768))
    ),
    *sorts("logits", "logits", (1, 151936), (8, 151936), (64, 151936)),
    *sorts("float32, dim 0,", "normal", (65536, 256), dim=0),
    row("keys alone, against a copy,", "sort_against_copy", "normal", (2**21, 8)),
]


def top(k: int, shape: Shape, kind: str = "", keys: str = "normal", **options: Any) -> Row:
    order = "" if options.get("sorted", True) else "unsorted "
    return row(f"{order}top {k} of {kind}".strip(), "top_k", keys, shape, k=k, **options)


def middle(shape: Shape, kind: str = "", keys: str = "normal") -> Row:
    return row(f"`lanesort.kth`, against a sort, the middle of {kind}".strip(), "kth", keys, shape)


SELECTION = [
    top(100, 2**27),
    top(8, (16384, 256)),
    top(50, (1, 2**17)),
    top(50, (64, 32768)),
    top(50, (256, 128256), "logits", "logits"),
    top(2048, (8, 2**17)),
    *(top(2048, (8, 2**17), kind, kind) for kind in ("masked", "quantised")),
    top(2**26, 2**27, sorted=False),
    *(top(2048, shape, sorted=False) for shape in ((1, 2**17), (8, 2**17), (1, 2**20), (4096, 32768))),
    top(512, (256, 2**17), "bfloat16", "normal bfloat16", sorted=False),
    top(16000, (1024, 32000), "float16", "normal float16", sorted=False),
    row("unsorted top 2048 of causal", "causal_top_k", "normal", (8192, 8192), k=2048),
    *(middle(shape) for shape in ((1, 2**17), 2**20, 2**27)),
    *(middle(shape, "quantised", "quantised") for shape in ((1, 2**17), 2**24)),
    row("`kthvalue` of", "kthvalue", "normal", 2**24),
    *(row("`median` of", "median", "normal", shape) for shape in ((64, 151936), (2**21, 25))),
    row("`median` of bfloat16", "median", "normal bfloat16", (64, 151936)),
    row("`mode` of", "mode", "below:100", (256, 4096)),
    *(row("nine quantiles of", "quantiles", "normal", shape) for shape in (2**17, (64, 2**17), 2**24)),
    row("nine quantiles of quantised", "quantiles", "quantised", 2**24),
    *(
        row(f"`filter_logits`, top-p 0.9,{about}", "filter_logits", keys, (rows, 151936))
        for about, keys in (("", "logits"), (" bfloat16", "logits bfloat16"), (" peaked", "peaked"))
        for rows in (1, 64)
    ),
    row("`filter_logits`, top-p 0.9, top-k 50,", "filter_logits", "logits", (64, 151936), top_k=50),
]

GROUPS_OF_KEYS = [
    row("int64 below 1000,", "unique", "below:1000", 2**26),
    row("Zipf ids", "unique", "zipf:1000000", 23_000_000),
    row("distinct int64", "unique", "uniform int64", 2**26),
    row("int32 rows", "unique", "below:200 int32", (2**22, 3), dim=0),
    row("one-hot rows", "unique", "one_hot", (10**6, 256), dim=0),
    row("left-padded rows", "unique", "left_padded", (10**6, 256), dim=0),
    row("padded tokens, values alone,", "unique_values", "padded", (512, 2**17)),
    row("bools, values alone,", "unique_values", "below:2 bool", 2**26),
    row("`unique_consecutive`, runs of 100,", "unique_consecutive", "runs:100", 2**26),
    row("`unique_consecutive`, runs of 10,", "unique_consecutive", "runs:10", 2**26),
    row("`lexsort`, 10 hashes,", "lexsort", "few:10", (4, 10**7)),
    row("`lexsort`, 5 floats,", "lexsort", "tenths:5", (8, 10**7)),
]


def tenfold(
    about: str, job: str, keys: str, shape: tuple[int, ...], axis: int = 0, **options: Any
) -> list[Row]:
    larger = tuple(10 * size if i == axis else size for i, size in enumerate(shape))
    return [row(about, job, keys, sizes, **options) for sizes in (shape, larger)]


# The slowest input that is known for each operation, at a usual size and at ten times that.
WORST_CASES = [
    *tenfold("`unique`, a late outlier,", "unique_values", "outlier", (10**7,)),
    *tenfold("`unique_consecutive`, no repeats,", "unique_consecutive", "runs:1 int32", (10**7,)),
    *tenfold("`unique`, forking rows", "unique", "paths", (10**5, 256), dim=0),
    *tenfold("`lexsort`, mostly zeros,", "lexsort", "zeroed", (8, 10**6), axis=1),
    *tenfold("`lexsort`, 300 hashes,", "lexsort", "few:300", (4, 10**6), axis=1),
    *tenfold(
        "`group_by`, against `argsort`, 10^6 groups,",
        "group_by",
        "below:1000000 int32",
        (10**7,),
        groups=10**6,
    ),
    *tenfold("`filter_logits`, two values,", "filter_logits", "below:2 float32", (64, 151936)),
    *tenfold("bfloat16 keys alone, mostly zeros,", "direct_sort", "zeroed bfloat16", (10**7,)),
]

CALLS = [
    row("`lanesort.sort`", "direct_sort", "normal", 1000, cost="call"),
    row("`lanesort.sort_by_key`", "direct_sort_by_key", "normal", 1000, cost="call"),
    row("`lanesort.top_k`, 8 of", "direct_top_k", "normal", 1000, k=8, cost="call"),
    row("`lanesort.group_by`, against `argsort`,", "group_by", "below:256", 2**17, groups=256, cost="call"),
    row("routed `topk`, 1 of", "top_k", "normal", 8, k=1, cost="call"),
    row("routed `sort`", "sort", "normal", 65536, cost="call"),
]

MEMORY = [
    row("`sort`", "sort", "normal", 2**27, cost="memory"),
    row("`sort`, dim 0,", "sort", "normal", (4096, 4096), dim=0, cost="memory"),
    row("`unique`", "unique", "uniform int64", 2**26, cost="memory"),
    row("`topk`, 100 of", "top_k", "normal", (16384, 1024), k=100, cost="memory"),
    row("`topk`, dim 0, 10 of", "top_k", "normal", (2**22, 4), k=10, dim=0, cost="memory"),
]

DISTRIBUTIONS = {
    "uniform int32": "uniform",
    "normal floats": "normal",
    "30-bit Morton codes": "morton",
    "63-bit Morton codes": "morton int64",
    "graph edges": "edges",
    "splats": "splats",
    "Zipf ids": "zipf",
    "32-bit Zipf hashes": "hashed_zipf int32",
    "64-bit Zipf hashes": "hashed_zipf",
    "repeated floats": "repeats",
    "quantised floats": "quantised",
    "noisy integers": "noisy",
    "prices": "prices",
    "timestamps": "times",
    "saturated sigmoids": "sigmoid",
    "zeroed floats": "zeroed",
    "nearly sorted floats": "nearly_sorted",
    "sparse bits": "and3",
}
LENGTHS = 2**14, 2**17, 2**20, 2**21, 3 * 2**20, 2**23, 2**25


def each_distribution(*shapes: Shape) -> list[Row]:
    return [each for name, keys in DISTRIBUTIONS.items() for each in sorts(name, keys, *shapes)]


def against_numpy() -> Iterator[Row]:
    for dtype in "int32", "float32", "int64":
        for about, job, keys, length in [
            ("sort", "sort", "uniform", 10**3),
            ("sort", "sort", "uniform", 10**5),
            ("sort", "sort", "uniform", 10**7),
            ("sort, skewed,", "sort", "skewed", 10**7),
            ("sort, 1000 values,", "sort", "few", 10**7),
            ("unique with counts, 1000 values,", "unique", "few", 10**7),
            ("stable argsort", "argsort", "uniform", 10**7),
            ("the same, against the default,", "default_argsort", "uniform", 10**7),
            ("the same, skewed,", "default_argsort", "skewed", 10**7),
            *([("sort", "sort", "uniform", 10**8)] if dtype == "int32" else []),
        ]:
            each = row(about, job, f"{keys} {dtype}", length)
            each.name = f"{dtype}: {each.name}"
            yield each


THREADS = [
    row("sort", "threads", "uniform int32", 10**8, function="sort"),
    row("unique with counts", "threads", "uniform int32", 10**8, function="unique", return_counts=True),
    *(
        row(f"the same, {about},", "threads", f"{keys} int32", 10**8, function="unique", return_counts=True)
        for about, keys in (("skewed", "skewed"), ("1000 values", "few"))
    ),
    row("argsort", "threads", "uniform int32", 2**24, function="argsort"),
    row("group_by", "threads", "skewed int32", 2**24, function="group_by"),
    row("lexsort", "threads", "few int32", (3, 10**7), function="lexsort"),
]

HOST = [
    row("in chunks under 500 MB, int64", "through_gpu", "uniform int64", 2**28, memory_limit=500 * 10**6),
    row("whole, int64", "through_gpu", "uniform int64", 2**28),
]

JAX = [
    *(row("argsort", "argsort", "normal", shape) for shape in (1000, 2**16, 2**20, 2**24, (64, 151936))),
    *(top(k, shape) for k, shape in ((8, 1000), (8, (16384, 256)), (50, 2**17), (50, (64, 151936)))),
]

TABLES = [row(f"against {peer},", peer, "", 10**7) for peer in ("pandas", "pyarrow")]

COMMAND = [row("integers", "command", "uniform int32", 10**7)]

# Both libraries read these once, when they start. NumPy renamed its features in 2.4, and ignores the rest.
NUMPY_AVX512 = "X86_V4 AVX512F AVX512CD AVX512_SKX AVX512_CLX AVX512_CNL AVX512_ICL AVX512_SPR"
AVX512 = {"LANESORT_CPU_ISA": "avx512", "NPY_DISABLE_CPU_FEATURES": ""}
AVX2 = {"LANESORT_CPU_ISA": "avx2", "NPY_DISABLE_CPU_FEATURES": NUMPY_AVX512}

GROUPS = {
    "cub-arrays": Group("native", ARRAYS),
    "cub-distributions": Group("native", each_distribution(*LENGTHS)),
    "torch-sort": Group("on_torch", SORTS),
    "torch-selection": Group("on_torch", SELECTION),
    "torch-unique": Group("on_torch", GROUPS_OF_KEYS),
    "torch-worst-cases": Group("on_torch", WORST_CASES),
    "torch-calls": Group("on_torch", CALLS),
    "torch-memory": Group("on_torch", MEMORY),
    "torch-distributions": Group("on_torch", each_distribution(*LENGTHS)),
    "torch-row-distributions": Group(
        "on_torch", each_distribution((1024, 1024), (1024, 4096), (1024, 16384))
    ),
    "jax": Group("on_jax", JAX),
    "host-arrays": Group("on_host", HOST),
    "cpu-avx512": Group("on_host", list(against_numpy()), AVX512),
    "cpu-avx2": Group("on_host", list(against_numpy()), AVX2),
    "cpu-threads": Group("on_host", THREADS),
    "tables": Group("on_tables", TABLES),
    "command": Group("on_host", COMMAND),
}
