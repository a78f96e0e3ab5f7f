#include "harness/setting.h"

#include "support/queue.h"

void draw_setting(Setting &setting, Random &random) {
    setting.seed = random.bits();
    setting.cpu_threads = random.pick({0u, 1u, 2u, 3u, 7u});
    setting.own_workspace = !random.one_in(6);
    setting.workspace_shift = random.pick<size_t>({0, 1, 1, 8, 255});
}

std::string describe_setting(const Setting &setting) {
    std::string text = setting.path == Path::device ? "device arrays" : "host arrays on the gpu";
    if (setting.path == Path::cpu) text = "cpu, threads " + std::to_string(setting.cpu_threads);
    if (setting.own_workspace) text += ", workspace +" + std::to_string(setting.workspace_shift);
    return text;
}

lanesort_exec make_exec(const Setting &setting, Random &random) {
    lanesort_exec exec{};
    exec.struct_size = sizeof exec;
    exec.memory = setting.path == Path::device ? LANESORT_MEMORY_DEVICE : LANESORT_MEMORY_HOST;
    exec.threads = setting.cpu_threads;
    exec.stream = thread_stream;
    if (setting.path == Path::staged || random.one_in(2))
        exec.backend = setting.path == Path::cpu ? LANESORT_BACKEND_CPU : LANESORT_BACKEND_CUDA;
    return exec;
}

void add_workspace(lanesort_exec &exec, const Setting &setting, Memory &memory, Random &random) {
    Buffer &workspace = memory.add("workspace", exec.workspace_size, 1, setting.workspace_shift,
                                   setting.path != Path::cpu, random);
    workspace.scratch = true;
    exec.workspace = workspace.pointer();
}
