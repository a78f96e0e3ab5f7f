// Hands a bundle from the back of the finish's list to its front.
#pragma once

#include "gpu/sort/finish/params.h"
#include "gpu/sort/gather/buckets.cuh"

// One thread calls this.
DEVICE void list_again(const finish_list &list, bucket_tile tile) {
    tile.bucket_length = tile.length;
    tile.kind = TILE_SORT;
    write_listed(&list.tiles[atomicAdd(&list.counts[0], 1u)], tile);
}
