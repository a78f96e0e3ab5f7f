"""torch as the functions of lanesort itself see it: tensors that must be traced go to the operators."""

from lanesort.torch import _filter, _kth, _lexsort, _sort, _topk, _unique
from lanesort.torch._tensors import Tensors, is_traced


class Torch(Tensors):
    is_traced = staticmethod(is_traced)
    traced_sort = staticmethod(_sort.traced)
    traced_top_k = staticmethod(_topk.traced)
    traced_unique = staticmethod(_unique.traced)
    traced_lexsort = staticmethod(_lexsort.traced)
    traced_kth = staticmethod(_kth.traced)
    traced_filter = staticmethod(_filter.traced)


TORCH = Torch()
