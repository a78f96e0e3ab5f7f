// Writes the filtered logits in a launch of its own: by comparing each with its row's cut, or from the few
// that a top-k has found.
#include "gpu/filter/mask.cuh"

template <class Logit>
DEVICE void fill(const LogitPart &part) {
    Logit *const out = output_of<Logit>(part);
    const auto masked = static_cast<Logit>(minus_infinity(&part.params.job.order));
    _Pragma("unroll 4") for (uint32_t i = part.stretch().start + threadIdx.x; i < part.stretch().end;
                             i += blockDim.x) {
        out[i] = masked;
    }
}

// Every block of a row weighs its whole top k, which costs less than another launch.
template <class Logit>
DEVICE void scatter(const LogitPart &part) {
    const filter_params &params = part.params;
    Logit *const out = output_of<Logit>(part);
    const OrderedBits<uint32_t> to_ordered(params.job.order);
    const Logit *const logits = static_cast<const Logit *>(params.top_logits) + part.row * params.known;
    const uint32_t *const positions = params.top_positions + part.row * params.known;
    const mass_scale scale = mass_scale_for(&params.job, part.row, to_ordered(logits[0]));
    const uint32_t share = divide_up(params.known, blockDim.x), first = threadIdx.x * share;
    const uint32_t end = lesser(first + share, params.known);
    uint64_t mass = 0;
    for (uint32_t i = first; i < end; i++) mass += mass_of(&scale, to_ordered(logits[i]));
    const WideSum sum = wide_block_sum(mass, scan_storage(params));
    const uint64_t limit = part.top_p() == 1 ? UINT64_MAX : mass_limit(sum.total, part.top_p());
    mass = sum.before;
    for (uint32_t i = first; i < end && mass <= limit; i++) {
        if (positions[i] >= part.stretch().start && positions[i] < part.stretch().end)
            out[positions[i]] = logits[i];
        mass += mass_of(&scale, to_ordered(logits[i]));
    }
}

KERNEL(filter_mask, filter_params, 256, 4) {
    wait_for_previous_kernel();
    for_each_part<uint64_t>(params, [](const LogitPart &part) {
        if (part.number == 0) check_parameters(part);
        mask(part, part.keys_in(part.stretch()),
             part.params.cuts ? part.params.cuts[part.row] : part.end_of_top_k());
    });
}

// The top-k has itself waited for all earlier work, and reads only the input. So unless the output is that,
// it is filled while the top-k ends.
KERNEL(filter_scatter, filter_params, 256, 4) {
    if (params.job.logits_out == params.job.logits) wait_for_previous_kernel();
    for_each_part<uint64_t>(params, [](const LogitPart &part) {
        with_word<2, 4>(part.params.job.order.width, [&](auto word) { fill<decltype(word)>(part); });
    });
    wait_for_previous_kernel();
    for_each_part<uint64_t>(params, [](const LogitPart &part) {
        if (part.number == 0) check_parameters(part);
        with_word<2, 4>(part.params.job.order.width, [&](auto word) { scatter<decltype(word)>(part); });
    });
}
