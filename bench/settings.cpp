#include "settings.h"

#include <map>

namespace {

uint64_t gpu_tuning::*field_named(const std::string &name) {
#define FIELD_ENTRY(field) {#field, &gpu_tuning::field},
    static const std::map<std::string, uint64_t gpu_tuning::*> fields = {LANESORT_TUNING_FIELDS(FIELD_ENTRY)};
    if (fields.contains(name)) return fields.at(name);
    std::string message = "--set: `" + name + "` is none of";
    for (const auto &field : fields) message += " " + field.first;
    throw std::invalid_argument(message);
}

gpu_tuning row_named(const std::string &name) {
    if (name == "hopper") return TUNING_HOPPER;
    if (name == "portable") return TUNING_PORTABLE;
    if (name == "tiny") return TUNING_TINY;
    if (!name.empty()) throw std::invalid_argument("--tuning: `" + name + "` is unknown");

    gpu_queue queue;
    if (driver_open(&queue, 0, nullptr) != LANESORT_OK) throw LibraryError(lanesort_last_error());
    const gpu_tuning row = *tuning_for(&queue.limits);
    driver_close(&queue);
    return row;
}

}  // namespace

std::vector<Setting> settings_for(const Options &options) {
    for (const FieldValues &given : options.fields) field_named(given.field);  // a typo needs no GPU to show
    std::vector<Setting> settings = {{"", row_named(options.tuning_row)}};
    for (const FieldValues &given : options.fields) {
        std::vector<Setting> product;
        for (const Setting &base : settings) {
            for (const uint64_t value : given.values) {
                Setting &setting = product.emplace_back(base);
                setting.name += (base.name.empty() ? "" : " ") + given.field + "=" + std::to_string(value);
                setting.row.*field_named(given.field) = value;
            }
        }
        settings = product;
    }
    return settings;
}
