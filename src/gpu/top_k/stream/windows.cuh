// Describes the keys up to a limit in the order as two ranges of raw key bits. Testing a key against those
// takes half the instructions of computing its ordered bits.
#pragma once

#include "core/key_order.h"
#include "gpu/device/thread.cuh"

template <class Bits>
struct alignas(16) KeyWindows {
    // The bits in [start, start + count), which may wrap around zero.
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
        // In the lower half of the order, and again in the upper half, the raw bits only rise or only fall.
        const auto half = [&](Bits low) -> Window {
            if (limit < low) return {};
            const Bits high = low + lesser<Bits>(limit - low, sign - 1);
            return {lesser<Bits>(low ^ flip, high ^ flip), high - low + 1};
        };
        return {half(0), half(sign)};
    }

private:
    // The early numbers are those whose sign sorts first. Their ordered bits are sign - magnitude, and those
    // of the late numbers are sign + magnitude. The NaNs of each sign follow its infinity in the raw bits.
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
