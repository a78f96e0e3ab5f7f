// A case as a call of the library, with all its arrays.
#pragma once

#include <functional>
#include <vector>

#include "case.h"
#include "device.h"

struct Array {
    const char *name;
    Memory memory;
    size_t element_size, count;
    bool per_group = false;  // only as many elements count as there are groups
    size_t size() const { return element_size * count; }
};

struct Inputs {
    explicit Inputs(const Case &c);  // makes them on the device
    Inputs on_host() const;

    Array keys{}, payload{}, offsets{};
    bool on_device = true;
};

// Its outputs lie where the inputs do.
class Call {
public:
    Call(const Case &c, const Inputs &inputs);
    Call(const Call &) = delete;
    Call &operator=(const Call &) = delete;

    size_t workspace_size() const;
    void run(void *workspace, size_t size) const;

    std::vector<Array> outputs;
    lanesort_sort_args sort{};  // all zero unless the case is a sort
    uint64_t *group_count = nullptr;

private:
    void *add_output(const char *name, size_t element_size, size_t count, bool per_group = false);
    void prepare_sort(const Case &c, const Inputs &inputs);
    void prepare_top_k(const Case &c, const Inputs &inputs);
    void prepare_kth(const Case &c, const Inputs &inputs);
    void prepare_filter(const Case &c, const Inputs &inputs);
    void prepare_unique(const Case &c, const Inputs &inputs);
    void prepare_lexsort(const Case &c, const Inputs &inputs);
    template <class Args>
    void bind(const Args &args, lanesort_status (*call)(const Args *, const lanesort_exec *),
              lanesort_status (*query)(const Args *, const lanesort_exec *, size_t *));

    lanesort_exec exec_{};
    lanesort_payload payload_{};
    std::vector<lanesort_column> columns_;
    std::vector<int64_t> places_;
    std::function<lanesort_status(const lanesort_exec *)> run_;
    std::function<lanesort_status(size_t *)> query_;
};

// Throws the library's message unless the status is LANESORT_OK.
void require(lanesort_status status);
