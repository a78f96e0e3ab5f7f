// From sorted words to keys and a permutation.
#include "cpu/sort/words.h"

// Keys that tie with different bits, which are zeros and NaNs, have lost those bits in words without
// positions.
static bool restores_keys(const word_array *self) {
    return self->format.lossy && !self->format.position_bits;
}

// Those bits must come from the input, so until then it cannot take the decoded keys.
static bool spares_input(const word_array *self) {
    return restores_keys(self) && self->keys_out == self->segment->keys.bits;
}

// Whether the entries overwrite other words than their own.
static bool narrows_in_place(const word_array *self) {
    return self->format.position_bits && self->order.entries == self->words &&
           self->order.width < self->format.width;
}

bool cpu_unpacks_early(const word_array *self) { return !spares_input(self) && !narrows_in_place(self); }

typedef struct unpacking {
    const word_array *words;
    size_t first;
} unpacking;

SPECIALIZED void unpack_stretch(void *context, stretch part) {
    const word_array *self = ((const unpacking *)context)->words;
    const cpu_kernels *kernels = team_kernels(self->segment->keys.team);
    const size_t first = ((const unpacking *)context)->first, end = first + part.end;
    for (size_t start = first + part.start; start < end; start += BLOCK_LENGTH) {
        const size_t count = min_of(BLOCK_LENGTH, end - start);
        const char *words = self->words + start * self->format.width;
        if (yields_keys(self))
            kernels->decode(&self->format, words, count, self->keys_out + start * self->format.order->width);
        if (!self->format.position_bits) continue;
        kernels->extract_indices(&self->format, words, count, self->segment->first_index,
                                 self->order.entries + start * self->order.width, self->order.width);
    }
}

void cpu_unpack_range(const word_array *self, const cpu_team *team, size_t start, size_t end) {
    cpu_for_each_stretch(team_for(*team, end - start), end - start, unpack_stretch,
                         &(unpacking){self, start});
}

// Copies the zeros and the NaNs from the input, in its order, to their places among the decoded keys.
typedef struct restoration {
    const key_array *keys;
    uint64_t classes[2];  // the ordered bits of the two
    char *keys_out;       // NULL while they are only counted
    size_t places[MAX_THREADS][2];
} restoration;

static void restore_stretch(void *context, stretch part) {
    restoration *self = context;
    const size_t key_width = self->keys->order->width, width = bare_format(self->keys->order).width;
    const uint64_t zero = self->classes[0], nan = self->classes[1];
    size_t places[] = {self->places[part.chunk][0], self->places[part.chunk][1]};
    for (size_t start = part.start; start < part.end; start += BLOCK_LENGTH) {
        WORD_BLOCK(words);
        const size_t count = min_of(BLOCK_LENGTH, part.end - start);
        encode_bare(self->keys, start, count, words);
        for (size_t i = 0; i < count; i++) {
            const uint64_t word = element_load(words, i, width == 4 ? 4 : 8);
            if (word != zero && word != nan) continue;
            const size_t place = places[word == nan]++;
            if (self->keys_out)
                element_store(self->keys_out, place, key_width,
                              element_load(self->keys->bits, start + i, key_width));
        }
    }
    for (size_t i = 0; i < 2; i++) self->places[part.chunk][i] = places[i];
}

static void restore_lossy_keys(const key_array *keys, char *decoded) {
    const key_order *order = keys->order;
    restoration self = {.keys = keys,
                        .classes = {ordered_bits(order, 0), ordered_bits(order, order->sign - 1)}};
    if (keys->team.threads > 1) cpu_for_each_stretch(keys->team, keys->length, restore_stretch, &self);
    for (size_t i = 0; i < 2; i++) {
        size_t place =
            cpu_find_place(&(key_array){order, decoded, keys->length, keys->team}, self.classes[i]);
        for (size_t chunk = 0; chunk < keys->team.threads; chunk++) {
            const size_t count = self.places[chunk][i];
            self.places[chunk][i] = place;
            place += count;
        }
    }
    self.keys_out = decoded;
    cpu_for_each_stretch(keys->team, keys->length, restore_stretch, &self);
}

void cpu_unpack(word_array *self) {
    const key_array *keys = &self->segment->keys;
    char *keys_out = self->keys_out;
    if (spares_input(self)) self->keys_out = self->segment->buffer;

    // Narrowed entries from place n to 2n overwrite only words before place n, so threads work in such waves.
    const size_t first_wave = narrows_in_place(self) && keys->team.threads > 1 ? 1 : keys->length;
    for (size_t start = 0, end = first_wave; !self->unpacked && start < keys->length; start = end, end *= 2) {
        cpu_unpack_range(self, &keys->team, start, min_of(end, keys->length));
    }
    if (!restores_keys(self) || keys->team.call->stopped) return;
    restore_lossy_keys(keys, self->keys_out);
    cpu_copy(self->segment, keys_out, self->keys_out, keys->order->width);
}
