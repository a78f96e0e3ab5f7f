#include "core/arena.h"

#include "core/error.h"

lanesort_status check_workspace_size(const lanesort_exec *exec, size_t needed) {
    if (!exec->workspace || exec->workspace_size >= needed) return LANESORT_OK;
    return fail(LANESORT_WORKSPACE_TOO_SMALL, "workspace_size is %zu, but this call needs %zu bytes",
                exec->workspace_size, needed);
}
