// The keys up to a rank, as two ranges of their bits. Testing those takes half the instructions of ranking.
#pragma once

#include "gpu/device/thread.cuh"
#include "gpu/top_k/params.h"

template <class Bits>
struct alignas(16) KeyWindows {
    // It may wrap around.
    struct Window {
        Bits start = 0, count = 0;

        DEVICE bool holds(Bits bits) const { return static_cast<Bits>(bits - start) < count; }
    };

    Window first, second;

    DEVICE bool hold(Bits bits) const { return first.holds(bits) | second.holds(bits); }

    // Exactly the keys whose ordered_bits is at most `limit`.
    static DEVICE KeyWindows up_to(const key_order &order, Bits limit) {
        const auto sign = static_cast<Bits>(order.sign), flip = static_cast<Bits>(order.flip);
        if (order.kind == KEY_FLOAT) return floats_up_to(order, limit);
        if (order.kind == KEY_BOOL) return {{0, flip <= limit}, {1, (flip ^ 1) <= limit ? 2 * sign - 1 : 0}};
        // Within each half of the ranks, the bits rise or fall with them.
        const auto half = [&](Bits low) -> Window {
            if (limit < low) return {};
            const Bits high = low + lesser<Bits>(limit - low, sign - 1);
            return {lesser<Bits>(low ^ flip, high ^ flip), high - low + 1};
        };
        return {half(0), half(sign)};
    }

private:
    // Numbers of the early sign have the rank sign - magnitude, and the others sign + magnitude.
    static DEVICE KeyWindows floats_up_to(const key_order &order, Bits limit) {
        const auto sign = static_cast<Bits>(order.sign), late = static_cast<Bits>(order.flip);
        const Bits early = late ^ sign, numbers = static_cast<Bits>(order.infinity) + 1;
        const bool has_nans = order.ordered_nan <= limit;
        if (limit >= sign) {
            const Window all_but_late_numbers = {late + numbers, 0 - numbers},
                         early_numbers = {early, numbers};
            return {has_nans ? all_but_late_numbers : early_numbers,
                    {late, lesser<Bits>(limit - sign + 1, numbers)}};
        }
        const Bits least = lesser<Bits>(sign - limit, numbers);
        return {{early + least, (has_nans ? sign : numbers) - least},
                {late + numbers, has_nans ? sign - numbers : 0}};
    }
};
