#include "core/arena.h"

#include "core/error.h"

lanesort_status check_workspace_size(const lanesort_exec *exec, size_t needed) {
    if (!exec->workspace || exec->workspace_size >= needed) return LANESORT_OK;
    return fail(LANESORT_WORKSPACE_TOO_SMALL, "workspace_size is %zu, but this call needs %zu bytes",
                exec->workspace_size, needed);
}

lanesort_status find_callers_workspace(const lanesort_exec *exec, size_t needed, void **workspace_out) {
    *workspace_out = exec->workspace;
    if (exec->workspace || !exec->allocate || !needed) return check_workspace_size(exec, needed);
    *workspace_out = exec->allocate(exec->allocate_context, needed);
    if (*workspace_out) return LANESORT_OK;
    return fail(LANESORT_OUT_OF_MEMORY, "allocate has no memory for a workspace of %zu bytes", needed);
}
