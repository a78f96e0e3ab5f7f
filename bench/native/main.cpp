// Checks and times calls of the library from C. case.cpp has the usage.
#include <cstdio>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <sstream>

#include "call.h"
#include "cub_sort.h"
#include "internals.h"

namespace {

bool as_json = false;
bool any_failed = false;

// The right outputs, on the device, and CUB's time for them if it made them.
struct Reference {
    std::vector<Array> outputs;
    double cub_time = 0;
};

double time_call(const Case &c, const Work &call) {
    const int repeats = c.calls ? 200 : 4;
    const auto batch = [&] {
        mark();
        for (int i = 0; i < repeats; i++) call();
    };
    return time_marks(batch, !c.calls)[0] / repeats;
}

Reference ask_cub(const Case &c, const Inputs &inputs) {
    const Call call(c, inputs);
    const auto bits = static_cast<int>(c.cub_bits ? c.cub_bits : 8 * inputs.keys.element_size);
    size_t size = 0;
    cub_sort(call.sort, bits, nullptr, size);
    const Memory workspace = allocate(size, true);
    const auto sort = [&] { cub_sort(call.sort, bits, workspace.get(), size); };
    sort();
    return {call.outputs, time_call(c, sort)};
}

Reference ask_cpu(const Case &c, const Inputs &inputs) {
    const Inputs host = inputs.on_host();
    const Call call(c, host);
    call.run(nullptr, 0);
    Reference reference = {call.outputs};
    for (Array &output : reference.outputs) {
        if (output.per_group) output.count = *call.group_count;
        const Memory source = std::exchange(output.memory, allocate(output.size(), true));
        copy(output.memory.get(), source.get(), output.size());
    }
    return reference;
}

void check_outputs(const Call &call, const Reference &reference) {
    for (size_t i = 0; i < call.outputs.size(); i++) {
        const Array &expected = reference.outputs[i];
        const size_t byte =
            first_difference(call.outputs[i].memory.get(), expected.memory.get(), expected.size());
        if (byte == expected.size()) continue;
        throw std::runtime_error(std::string("wrong ") + expected.name + " at element " +
                                 std::to_string(byte / expected.element_size));
    }
}

void measure(const std::string &name, const Case &c, const Call &call, const Reference &reference) {
    const size_t size = call.workspace_size();
    const Memory workspace = allocate(size, true);
    const auto run = [&] { call.run(workspace.get(), size); };
    spoil(workspace.get(), size);
    for (const Array &output : call.outputs) spoil(output.memory.get(), output.size());
    run();
    if (c.once) {
        if (!device_is_sound()) throw std::runtime_error("the call failed on the GPU");
        return;
    }
    check_outputs(call, reference);
    const double time = time_call(c, run);
    if (as_json) {
        std::printf("{\"cost\": %.2f, \"peer_cost\": %.2f}\n", time, reference.cub_time);
        return;
    }
    std::printf("%9.1f us", time);
    if (reference.cub_time > 0)
        std::printf("  CUB %9.1f us %6.2fx", reference.cub_time, reference.cub_time / time);
    std::printf("  workspace %7.1f MiB  %s\n", static_cast<double>(size) / (1 << 20), name.c_str());
    if (!c.phases) return;
    for (const Phase &phase : time_phases(run))
        std::printf("%14.1f  %s\n", phase.microseconds, phase.launch.c_str());
}

// Reports a failure and goes on, unless it has left the GPU unusable.
void attempt(const std::string &name, const Work &work) {
    try {
        work();
    } catch (const std::exception &error) {
        any_failed = true;
        const bool is_fatal = !device_is_sound();
        if (as_json)
            std::cout << "{\"error\": " << std::quoted(error.what()) << ", \"fatal\": " << is_fatal << "}\n";
        else
            std::cerr << "lanesort-bench: " << name << ": " << error.what() << "\n";
        if (is_fatal) std::exit(EXIT_FAILURE);
    }
}

void run_case(const Case &c) {
    const Inputs inputs(c);
    const Call call(c, inputs);
    Reference reference;
    if (!c.once) reference = cub_has_sort(call.sort) ? ask_cub(c, inputs) : ask_cpu(c, inputs);
    for (const Setting &setting : c.settings) {
        std::string name = c.name;
        for (const auto &[field, value] : setting)
            name.append(" --set ").append(field).append("=").append(std::to_string(value));
        attempt(name, [&] {
            force_tuning(c.tuning, setting, c.confine);
            measure(name, c, call, reference);
        });
    }
}

void run_cases(const Words &words) {
    attempt(words[0], [&] {
        for (const Case &c : parse_cases(words)) attempt(c.name, [&] { run_case(c); });
    });
}

}  // namespace

int main(int count, char **arguments) {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    const Words words(arguments + 1, arguments + count);
    as_json = words == Words{"--json"};
    if (words.empty() || words.back() == "--help") {
        print_usage();
    } else if (words == Words{"--cub-version"}) {
        std::puts(cub_version().c_str());
    } else if (as_json || words == Words{"-"}) {
        for (std::string text; std::getline(std::cin, text);) {
            std::istringstream line(text);
            const Words line_words(std::istream_iterator<std::string>(line), {});
            if (!line_words.empty()) run_cases(line_words);
        }
    } else {
        run_cases(words);
    }
    return any_failed;
}
