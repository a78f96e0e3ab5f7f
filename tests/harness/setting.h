// Where a case of any operation runs, and with what workspace.
#pragma once

#include "harness/memory.h"
#include "lanesort.h"

// `staged`: host arrays handled by the GPU.
enum class Path { cpu, device, staged };

struct Setting {
    uint64_t seed = 0;  // gives the case's data
    Path path = Path::cpu;
    uint32_t cpu_threads = 0;
    bool own_workspace = true;
    size_t workspace_shift = 0;
};

// Draws all but the path.
void draw_setting(Setting &setting, Random &random);

std::string describe_setting(const Setting &setting);

// Without a workspace. A default is spelled out or not, at random.
lanesort_exec make_exec(const Setting &setting, Random &random);

// Gives `exec` a dirty workspace of exactly its workspace_size.
void add_workspace(lanesort_exec &exec, const Setting &setting, Memory &memory, Random &random);

// Of indices, offsets or lengths.
inline size_t width_of(lanesort_type type) { return type == LANESORT_INT32 ? 4 : 8; }
