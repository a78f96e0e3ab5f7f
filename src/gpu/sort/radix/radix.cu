// The radix sort for each width of key, with and without values.
#include "gpu/sort/radix/item_tiles.cuh"
#include "gpu/sort/radix/packed_tiles.cuh"
#include "gpu/sort/radix/radix.cuh"

template <class Key>
using KeysSort = RadixSort<ItemTiles<Key, KEYS_ONLY_PER_THREAD, false>>;
template <class Key>
using ItemsSort = RadixSort<ItemTiles<Key, ITEMS_PER_THREAD, true>>;

KERNEL(radix_keys_8, radix_params, 512, 2) { KeysSort<uint8_t>{params}.run(); }
KERNEL(radix_keys_16, radix_params, 512, 2) { KeysSort<uint16_t>{params}.run(); }
KERNEL(radix_keys_32, radix_params, 512, 2) { KeysSort<uint32_t>{params}.run(); }
KERNEL(radix_items_8, radix_params, 512, 2) { ItemsSort<uint8_t>{params}.run(); }
KERNEL(radix_items_16, radix_params, 512, 2) { ItemsSort<uint16_t>{params}.run(); }
KERNEL(radix_items_32, radix_params, 512, 2) { ItemsSort<uint32_t>{params}.run(); }
KERNEL(radix_items_64, radix_params, PASS_64_THREADS, 2) { ItemsSort<uint64_t>{params}.run(); }
KERNEL(radix_packed_8, radix_params, 384, 2) { RadixSort<PackedTiles<uint8_t>>{params}.run(); }
KERNEL(radix_packed_16, radix_params, 384, 2) { RadixSort<PackedTiles<uint16_t>>{params}.run(); }
