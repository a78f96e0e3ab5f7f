"""lanesort as operators of torch's dispatcher, for tensors that autograd, vmap or a compiler must follow.

The operators have no derivatives. Where those are needed, the values are gathered by the indices, which
gives every mode and order of differentiation at once.
"""

from lanesort._torch_operators.lexsort import traced_lexsort
from lanesort._torch_operators.library import COUNTED, Library, calls
from lanesort._torch_operators.sort import traced_sort
from lanesort._torch_operators.top_k import traced_top_k
from lanesort._torch_operators.unique import traced_groups

__all__ = ["COUNTED", "Library", "calls", "traced_groups", "traced_lexsort", "traced_sort", "traced_top_k"]
