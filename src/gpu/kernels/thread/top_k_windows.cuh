// The keys up to a rank, as two ranges of their bits. Testing those takes half the instructions of ranking.
#pragma once

#include "thread/basics.cuh"

template <class Word>
struct alignas(16) KeyWindows {
    // It may wrap around.
    struct Window {
        Word start = 0, count = 0;

        DEVICE bool holds(Word bits) const { return static_cast<Word>(bits - start) < count; }
    };

    Window first, second;

    DEVICE bool hold(Word bits) const { return first.holds(bits) | second.holds(bits); }

    // Exactly the keys whose ordered_bits is at most `limit`.
    static DEVICE KeyWindows up_to(const key_order &order, Word limit) {
        const auto sign = static_cast<Word>(order.sign), flip = static_cast<Word>(order.flip);
        if (order.kind == KEY_FLOAT) return floats_up_to(order, limit);
        if (order.kind == KEY_BOOL) return {{0, flip <= limit}, {1, (flip ^ 1) <= limit ? 2 * sign - 1 : 0}};
        // Within each half of the ranks, the bits rise or fall with them.
        const auto half = [&](Word low) -> Window {
            if (limit < low) return {};
            const Word high = low + lesser<Word>(limit - low, sign - 1);
            return {lesser<Word>(low ^ flip, high ^ flip), high - low + 1};
        };
        return {half(0), half(sign)};
    }

private:
    // Numbers of the early sign have the rank sign - magnitude, and the others sign + magnitude.
    static DEVICE KeyWindows floats_up_to(const key_order &order, Word limit) {
        const auto sign = static_cast<Word>(order.sign), late = static_cast<Word>(order.flip);
        const Word early = late ^ sign, numbers = static_cast<Word>(order.infinity) + 1;
        const bool has_nans = order.ordered_nan <= limit;
        if (limit >= sign) {
            const Window all_but_late_numbers = {late + numbers, 0 - numbers},
                         early_numbers = {early, numbers};
            return {has_nans ? all_but_late_numbers : early_numbers,
                    {late, lesser<Word>(limit - sign + 1, numbers)}};
        }
        const Word least = lesser<Word>(sign - limit, numbers);
        return {{early + least, (has_nans ? sign : numbers) - least},
                {late + numbers, has_nans ? sign - numbers : 0}};
    }
};
