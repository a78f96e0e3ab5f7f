// Writes the filtered logits: by comparing each with its row's cut, or from the few that a top-k has found.
#include "gpu/filter/part.cuh"
#include "lanesort.h"

DEVICE void check_parameters(const LogitPart &part) {
    if (threadIdx.x != 0 || part.number != 0) return;
    const filter_job &job = part.params.job;
    bool is_bad = job.row_top_p && !is_probability(job.row_top_p[part.row]);
    is_bad |= job.row_temperature && !is_temperature(job.row_temperature[part.row]);
    if (job.row_top_k) {
        is_bad |= (job.top_k_width == 4 ? static_cast<const int32_t *>(job.row_top_k)[part.row]
                                        : static_cast<const int64_t *>(job.row_top_k)[part.row]) < 1;
    }
    if (is_bad && job.status_out) *job.status_out = LANESORT_INVALID_ARGUMENT;
}

template <class Logit>
DEVICE Logit *output_of(const LogitRow &row) {
    return static_cast<Logit *>(row.params.job.logits_out) + row.row * row.params.job.out.stride;
}

template <class Logit>
DEVICE void mask(const LogitPart &part) {
    constexpr int N = ITEMS_PER_THREAD;
    const filter_params &params = part.params;
    const Entry cut = params.cuts ? params.cuts[part.row] : part.end_of_top_k();
    const OrderedBits<uint32_t> to_ordered(params.job.order);
    const auto masked = static_cast<Logit>(minus_infinity(&params.job.order));
    part.for_each_start<BACKWARD>([&](uint32_t start) {
        const StripedPrefix<N> holds(part.end() - start);
        const uint32_t first = start + striped_slot<N>(0);
        const Logit *const in = static_cast<const Logit *>(part.source().first) + first;
        Logit *const out = output_of<Logit>(part) + first;
        Logit logits[N];
        UNROLL for (int i = 0; i < N; i++) logits[i] = holds(i) ? in[i * WARP_THREADS] : 0;
        UNROLL for (int i = 0; i < N; i++) {
            const bool stays = make_entry(to_ordered(logits[i]), first + i * WARP_THREADS) <= cut;
            if (holds(i)) out[i * WARP_THREADS] = stays ? logits[i] : masked;
        }
    });
}

template <class Logit>
DEVICE void fill(const LogitPart &part) {
    Logit *const out = output_of<Logit>(part);
    const auto masked = static_cast<Logit>(minus_infinity(&part.params.job.order));
    _Pragma("unroll 4") for (uint32_t i = part.start() + threadIdx.x; i < part.end(); i += blockDim.x)
        out[i] = masked;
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
    const WideSum sum = wide_block_sum(mass, NarrowBlock{params.shared}.scan_storage());
    const uint64_t limit = part.top_p() == 1 ? UINT64_MAX : mass_limit(sum.total, part.top_p());
    mass = sum.before;
    for (uint32_t i = first; i < end && mass <= limit; i++) {
        if (positions[i] >= part.start() && positions[i] < part.end()) out[positions[i]] = logits[i];
        mass += mass_of(&scale, to_ordered(logits[i]));
    }
}

KERNEL(filter_mask, filter_params, 256, 4) {
    wait_for_previous_kernel();
    for_each_part<uint64_t>(params, [](const LogitPart &part) {
        check_parameters(part);
        with_word<2, 4>(part.params.job.order.width, [&](auto word) { mask<decltype(word)>(part); });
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
        check_parameters(part);
        with_word<2, 4>(part.params.job.order.width, [&](auto word) { scatter<decltype(word)>(part); });
    });
}
