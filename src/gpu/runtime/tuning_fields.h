// Every tuning field as TUNING_FIELD(name, default), with what it trades. The defaults suit an H100, and the
// rows of tuning.c override them. tests/calls/tuning_test.cpp checks the rules that are stated here.
//
// A count of threads is a whole number of warps that the kernel's register budget allows. It is an upper
// limit: a plan takes fewer threads where wide items would not fit the shared memory.
//
// The file has no guard, since it is included once for each meaning of TUNING_FIELD.

// ---- Shared memory of a block, in bytes ----

// The most that the row's cards allow.
TUNING_FIELD(block_shared, 227 << 10)
// For a pass, and a finish's first choice. Shared memory is taken from L1, where each load in flight holds a
// line, so a tile that just fits can be slower than a smaller one. Two such blocks leave 60 KB of L1.
TUNING_FIELD(pass_shared, 97 << 10)
// The second choice of both, where it saves a level, and the limit for ragged segments. Two such blocks still
// share a multiprocessor, so one sorts while the other loads. It lies between the two sizes above.
TUNING_FIELD(finish_shared, 113 << 10)

// ---- Grids ----

// Whether blocks ask their tiles into L2 first, which takes no room in L1. Most such hints need sm_90.
TUNING_FIELD(prefetches, 1)
// A grid holds at most this many times the blocks that run at once. More blocks balance uneven tiles, and
// fewer spread a block's start over more tiles.
TUNING_FIELD(waves, 32)
// A long grid ends with this many blocks a multiprocessor that take one tile each, so that all end together.
TUNING_FIELD(tail_blocks, 4)
// The most blocks in a cluster, up to LARGEST_CLUSTER; 1 where the row's cards have none, or are unmeasured.
TUNING_FIELD(largest_cluster, 16)
// Positions in longer arrays take 64 bits. Only tests lower it.
TUNING_FIELD(narrow_limit, UINT32_MAX)

// ---- Sorts on chip ----

// The most keys that a multiprocessor's blocks go through where all are compared. That work is quadratic, but
// spreads over the whole card. So many 64-bit keys must fit a block.
TUNING_FIELD(compare_limit, 10000)
// Rows up to this length, at most 32, are compared across the lanes of a warp. That work is quadratic too.
TUNING_FIELD(lane_row_limit, 15)
// The threads of a block that sorts many short segments by networks; a power of two. Ragged segments take
// networks up to its capacity, and a larger block makes more warps wait at each barrier.
TUNING_FIELD(short_threads, 128)
// Longer rows get a block each and a counting step, whose cost a key does not grow with the length as a
// network's does. At most the capacity of the block above.
TUNING_FIELD(network_limit, 256)
// `waves` for tiny ragged segments. With fewer, a block loads more of its offsets ahead; with more, a last
// wave that leaves the card half idle is shorter.
TUNING_FIELD(segment_waves, 8)
// The threads of a block that sorts a bucket. Two of 512 fill a multiprocessor's registers.
TUNING_FIELD(finish_threads, 512)
// The same where a larger block, alone on its multiprocessor, saves a partition level or all of them.
TUNING_FIELD(finish_max_threads, 1024)
// The longest row that is sorted as one large tile, at most 32,768.
TUNING_FIELD(large_tile_limit, 32768)
// The threads of a bitonic merge; a power of two. Each doubling takes one more step into a tile, and out of
// the launches.
TUNING_FIELD(merge_threads, 512)

// ---- Inner axes ----

// Columns up to this length are transposed and sorted a band at a time. A band of longer ones would hold too
// few to fill the card.
TUNING_FIELD(axis_band_length, 4096)
// A band's scratch is this part of the call's arrays. A larger one takes more memory and fewer launches.
TUNING_FIELD(axis_band_divisor, 20)
// But it may always have this many bytes, since a smaller band would leave much of the card idle.
TUNING_FIELD(axis_band_size, 8 << 20)

// ---- Slices ----

// The most items, in all rows. Slices take two launches and a partition level five, but sort every key twice.
TUNING_FIELD(slice_limit, 2000000)
// Rows that fit a block take slices from this length on, if each can have so many multiprocessors.
TUNING_FIELD(slice_min_length, 12289)
TUNING_FIELD(slice_min_blocks, 6)
// Shorter tiles and slices would occupy more multiprocessors, but leave most of their warps idle.
TUNING_FIELD(slice_min_part, 512)
// A tile has at least this many samples, a power of two from 4 to 256, and more if they then still lie
// slice_gap keys apart. Every slice loads them all, but with fewer the longest slice is longer.
TUNING_FIELD(slice_samples, 32)
TUNING_FIELD(slice_gap, 64)
// A block has room for a slice that is this many standard errors too long. Longer ones take several times as
// long.
TUNING_FIELD(slice_sigmas, 5)

// ---- Rows on clusters ----

// A row takes blocks of at most this many warps, as long as a cluster has enough. Two such blocks share a
// multiprocessor, so one works while the other waits.
TUNING_FIELD(cluster_warps, 16)

// ---- Counting ----

// The shortest row of 16-bit keys that is counted; for bytes, a 128th of this. Its table then has less than a
// tenth of the row's size.
TUNING_FIELD(counting_min, 1400000)

// ---- The wide level ----

// The shortest row that the level takes. Up to here one partition level with small blocks serves, and has
// fewer launches.
TUNING_FIELD(wide_min, 700000)
// The threads of the level's pass. The runs grow with the tile, so it takes the largest block there is. Each
// thread scans eight digits.
TUNING_FIELD(wide_threads, 1024)
// More cells follow narrower peaks, and take shared memory from the tile. The fit has a thread and a sample
// for every four. A power of two from 256 to 4096.
TUNING_FIELD(wide_cells, 4096)
// Shorter rows have few digits, so half the cells will do, and halve the instructions of the fit.
TUNING_FIELD(wide_all_cells, 6000000)
// Bundles are aimed at this share of a block. Fuller ones gain little, since the fit must then count many
// more keys.
TUNING_FIELD(wide_fill_percent, 86)
// The fit counts enough keys that a bucket overflows only at this many standard errors. They grow with its
// square.
TUNING_FIELD(wide_sigmas, 5)
// Up to this many rounds of counting are left to one block, since joining several blocks' counts takes as
// long.
TUNING_FIELD(wide_own_rounds, 3)
// A bundle is cut into up to this many digits, as long as a digit has wide_digit_run bytes of each tile.
// Finer digits overflow less often and need a smaller count, but each takes an entry of the run table.
TUNING_FIELD(wide_bundle_digits, 3)
TUNING_FIELD(wide_digit_run, 32)
// With runs of this many items, 32-bit keys are finished faster by the kernels of the partition levels than
// as words.
TUNING_FIELD(wide_long_run, 12)
// The shortest runs, in bytes, for blocks of finish_threads. Shorter ones waste more sectors than a larger
// block loses.
TUNING_FIELD(wide_run, 48)
// The same for the largest blocks. At 24 the run table takes a twelfth of the items' size, which is all that
// the workspace's bound allows.
TUNING_FIELD(wide_least_run, 24)
// Ragged segments take the level in arrays of at least this many items. Its launches are lost where no
// segment is long.
TUNING_FIELD(wide_ragged_min, 4000000)
// Splitters give a row fewer digits than this. More would leave each too little of a tile.
TUNING_FIELD(wide_split_digits, 8192)
// A block holds this share of the keys between two splitters, and so many samples lie between them. With
// these, one gap in 100,000 overflows. Less slack needs more samples, which take quadratic time to rank. From
// 3 to 64 samples.
TUNING_FIELD(wide_slack_percent, 275)
TUNING_FIELD(wide_gap_samples, 12)
// With more of the items in oversized buckets, starting again by partition levels is faster than their radix
// passes.
TUNING_FIELD(wide_oversized_percent, 20)
// Whether tiles leave by bulk stores where the card has them. Only tests clear it, since initcheck misses
// them.
TUNING_FIELD(wide_bulk_stores, 1)
// For tests: a level without splitters goes on whatever its sample shows.
TUNING_FIELD(wide_takes_any, 0)
// `waves` for the partition levels behind it, which mostly have nothing to do. An idle block still has to
// start.
TUNING_FIELD(standby_waves, 4)

// ---- Partition levels ----

// The fewest keys for which the chance of a shortcut repays the survey's launch.
TUNING_FIELD(survey_min, 1 << 22)
// The threads of a block that chooses splitters, where all such blocks run at once: more threads load the
// sample sooner.
TUNING_FIELD(split_threads, 512)
// The threads of a pass. A longer tile has longer runs, which the next level gathers with less waste.
TUNING_FIELD(partition_threads, 512)
// The same below the first level, if three such blocks fit where two passes do: a gather waits longer than a
// plain load, and a third block hides that. A thread serves each digit, so it must exceed max_digits.
TUNING_FIELD(gather_threads, 288)
// Neighbouring buckets whose tiles take turns, so that a sector that two runs share is fetched once. The
// tiles of one band must meet in L2. A power of two, at most a warp.
TUNING_FIELD(band_buckets, 16)
// The threads of a pass. More digits save levels, and shorten the runs. Padding takes one more, so below
// MAX_DIGITS.
TUNING_FIELD(max_digits, 255)
// At the last level. More samples make the buckets more even, but one block must sort them all.
TUNING_FIELD(samples_per_digit, 16)
// The same at the other levels, which have few segments, and whose errors the last level must absorb.
TUNING_FIELD(upper_samples, 32)
// From this many items on, samples come in clumps of four neighbours, not two. A clump costs one sector, but
// says less where neighbours are alike.
TUNING_FIELD(clump_min, 1 << 24)
// Buckets are aimed at a block's capacity over this. Small ones seldom overflow and bundle into full blocks,
// but have short runs.
TUNING_FIELD(buckets_per_block, 4)
// A level is added where a block would hold less than this share of the expected bucket. One bucket that
// overflows costs radix passes, so fewer samples a digit need more slack. At most 100 * buckets_per_block.
TUNING_FIELD(slack_percent, 310)
// A pass over keys alone keeps 2^this counters a digit, from 2 to 5. Each copy spares a warp's atomics some
// conflicts, and takes 1 KB from the tile.
TUNING_FIELD(replica_bits, 4)

// ---- Radix passes ----

// Longer tiles write longer runs, and look back less often. A thread serves each digit: at least MAX_DIGITS.
TUNING_FIELD(radix_threads, 512)
// The same for packed tiles, where two blocks share a multiprocessor; at most 384.
TUNING_FIELD(radix_packed_threads, 384)
// In segments of this length, one block of twice the size is faster: few of its tiles are short.
TUNING_FIELD(radix_packed_alone, 1 << 23)
// The longest tile, in whole warps of keys alone. Only tests set it below what the threads hold.
TUNING_FIELD(radix_tile_limit, 1 << 15)
// Tiles that share one 64-bit base; a power of two. Their items must fit a look-back word's 30 bits.
TUNING_FIELD(portion_tiles, 1 << 14)
// The most segments whose histograms exist at once. More take workspace, and fewer take more phases.
TUNING_FIELD(batch_spans, 1 << 16)

// ---- Host arrays that go in chunks ----

// Bytes that a thread copies at once. Large pieces spread the cost of a transfer, and small ones start it
// sooner and pin less memory.
TUNING_FIELD(staging_piece, 4 << 20)
// The most threads that do so. One alone cannot keep the bus busy, and each pins two pieces.
TUNING_FIELD(staging_threads, 16)

// ---- Unique and lexsort ----

// The threads of most of their kernels, whose tiles and bins grow with it; a power of two up to 256.
TUNING_FIELD(group_threads, 256)
// Marks are cut into this many stretches a multiprocessor. More balance better, and leave more totals to sum.
// Twelve are whole waves whether three or four blocks run at once.
TUNING_FIELD(group_stretches, 12)
// One large block a multiprocessor tallies best: it has more counters, and fewer blocks add their counts
// to the same entries.
TUNING_FIELD(tally_threads, 1024)
// The bytes of that block. What they leave of L1 must hold its loads in flight.
TUNING_FIELD(tally_shared, 195 << 10)
// A range of up to this many times its counters is shared out among as many blocks, which all read the same
// keys. Wider ranges go through a cache, and what that misses takes an atomic in L2.
TUNING_FIELD(tally_windows, 6)
// The fewest keys that repay the attempt at a table, whose launches are lost if it fails.
TUNING_FIELD(tally_min, 1 << 18)
// The most entries that a table has; a power of two. One of 2^24 outgrows an H100's L2, and is slower than
// the sort.
TUNING_FIELD(tally_entries, 1 << 22)
// Up to this many numbered groups take one counting pass instead of a sort. Every warp keeps a counter for
// each in shared memory, so at most 1024.
TUNING_FIELD(numbers_limit, 1024)
// With more than 256 groups that pass writes very short runs, and beyond this many keys a sort is faster.
TUNING_FIELD(numbers_length, 1 << 21)
// The most keys that one block groups in one launch. Each takes a thread, so at most 1024.
TUNING_FIELD(short_array, 1024)
// From this many keys of eight bytes on, or twice as many of four, the first keys of short groups are copied
// in one launch. Fewer stay in L2 between two.
TUNING_FIELD(compact_min, 3 << 22)
// The threads of that launch; at most 384. Larger tiles look back less often, and each thread keeps 272 bytes
// of keys.
TUNING_FIELD(compact_threads, 384)
// A longer inverse is written window by window, which takes more launches, but no scattered stores.
TUNING_FIELD(direct_inverse, 1 << 19)
// A window has at most 2^this positions, each a word of shared memory, and at least a tile of marks. Larger
// ones save passes, and let fewer blocks run at once.
TUNING_FIELD(window_bits, 14)
// A pass toward the windows has at most 2^this bins, each served by a thread. More bins save passes, and
// shorten the runs that they write.
TUNING_FIELD(bin_bits, 8)
// The fewest rows for which further sorts of ties are enqueued. They cost their launches even if no row ties.
TUNING_FIELD(round_min, 1 << 15)
// Such a sort moves all rows, so it runs only if long runs of ties hold the rows over this. Fewer are left to
// the last launch, which moves only them, but at several times the cost a row.
TUNING_FIELD(round_share, 4)

// ---- Top k ----

// Networks take rows up to this long. They need no threshold, but sort every key that they read.
TUNING_FIELD(top_k_network_length, 1024)
// They take k up to this. A warp's registers hold the best so far, so at most 256.
TUNING_FIELD(top_k_network_k, 64)
// Below this many threads a multiprocessor, a row gets more of them, whose runs must be joined at the end.
TUNING_FIELD(top_k_network_fill, 384)
// The most threads in a block that selects; a power of two up to 512. Two such blocks share a multiprocessor,
// so one reads while the other selects.
TUNING_FIELD(top_k_threads, 512)
// The same for a block that has its multiprocessor to itself, up to 1024.
TUNING_FIELD(top_k_most_threads, 1024)
// The fewest keys for each block of a cluster. Fewer would not repay the cluster's slower barriers.
TUNING_FIELD(top_k_min_share, 4096)
// A round has at most 2^this bins, from 8 to 11. More save rounds, and take longer to clear and to sum.
TUNING_FIELD(top_k_bin_bits, 11)
// The largest k for each block with which groups are used. Their list takes 6 bytes of shared memory for
// each.
TUNING_FIELD(top_k_groups, 8192)
// Shorter rows take no groups, since a second selection costs them more than the first saves.
TUNING_FIELD(top_k_grouped_min, 4096)
// The most bytes of a row that each of its few blocks reads for itself. Beyond that, a launch over the whole
// card finds the groups' best keys sooner.
TUNING_FIELD(top_k_own_read, 128 << 10)
// The most bytes of entries that a cluster sorts itself, at 8 a winner or 16 for 64-bit keys. Each of its
// blocks holds them all, so at most 64 for each of top_k_threads.
TUNING_FIELD(top_k_ranked_size, 32 << 10)
// The shortest segment that may be left to a further launch, of clusters. One block takes about as long for
// it as that launch does for nothing.
TUNING_FIELD(top_k_giant, 1 << 18)
// The keys that a block selects from in the time of the launches that spread a row over the whole card.
TUNING_FIELD(top_k_parts_cost, 40000)

// ---- Kth, and the filter of logits ----

// Rows from this length get a cluster for each place. Shorter ones are sorted, unless a thread can hold them.
TUNING_FIELD(kth_block_min, 1024)
// A row or list up to this length goes straight to its cluster, which reads it three times or more.
TUNING_FIELD(kth_block_limit, 49152)
// So does a longer one while a block's share has at most this many words of 4 bytes,
TUNING_FIELD(kth_share, 98304)
// and while all clusters together have at most this many, which stay in L2. Else brackets shorten it first.
TUNING_FIELD(kth_direct, 10 << 20)
// The most threads in a block that narrows a range down to one entry; a power of two up to 512. Each holds 16
// samples for an end of a bracket, and four times as many halve the list.
TUNING_FIELD(narrowing_threads, 512)
// The same in a block that has a multiprocessor to itself, and draws no samples; up to 1024.
TUNING_FIELD(narrowing_most_threads, 1024)
// The fewest keys for which a cluster takes another block, to fill the card.
TUNING_FIELD(narrowing_min_share, 4096)
// The tiles of a row's share that stay in shared memory between its passes. Each takes 64 bytes a thread.
TUNING_FIELD(narrowing_stash, 2)
// By which each end of a bracket errs on the safe side. If it misses, one cluster reads the whole row.
TUNING_FIELD(kth_sigmas, 4)
// The room of a bracket's list, over what it is expected to hold. An overflow costs as much as a miss.
TUNING_FIELD(kth_list_percent, 200)
// The most brackets of a row; up to 15.
TUNING_FIELD(kth_brackets, 15)
// From this many, the sieve searches their ends. With fewer it tries each.
TUNING_FIELD(kth_zoned, 3)
// The threads of a block that streams tiles of a row; a power of two from 64 to 256.
TUNING_FIELD(sieve_threads, 256)
// One block filters this many logits in the time that the launches of parts take for an empty row.
TUNING_FIELD(filter_share, 52000)
// The most entries that the parts of a row of logits list.
TUNING_FIELD(filter_list, 16384)
// Rows of logits are cut into parts until each multiprocessor has this many. Each adds a histogram to sum.
TUNING_FIELD(filter_blocks, 4)
// Up to this top_k, a top-k finds the candidates. Every block of the row then weighs them all.
TUNING_FIELD(filter_top_k, 2048)
