// Checks and times lanesort, its peer and a device copy on one workload.
#pragma once

#include "arrays.h"
#include "device.h"
#include "launches.h"
#include "options.h"

// Times are in microseconds, and 0 if not measured.
struct Measurement {
    double time = 0, peer_time = 0, copy_time = 0;
    std::string peer_name;
    size_t workspace_size = 0;
    std::vector<Phase> phases;  // timed only with --phases
    std::string fault;          // empty if all went well
};

// Lanesort, the peer and the copy take turns with `scratch`.
struct Buffers {
    Buffer keys, keys_out, indices_out, payload, payload_out, offsets;
    Buffer peer_values, peer_keys_out, peer_values_out, scratch;
};

// A workload whose data is on the device, and whose peer has run.
class Trial {
public:
    Trial(const Workload &workload, const Options &options, Buffers &buffers);

    // With the tuning row now in force.
    Measurement measure();

private:
    void make_inputs();
    void run_peer();
    void restore_inputs() const;
    void spoil_outputs() const;
    std::string check() const;

    const Workload &workload_;
    const Options &options_;
    Buffers &buffers_;
    Addresses addresses_ = {};
    Shape shape_ = {};
    Measurement baseline_;
    const void *peer_keys_ = nullptr;  // the peer's outputs, if ours must equal them
    const void *peer_values_ = nullptr;
};
