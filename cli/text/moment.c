// Dates and times, as ISO 8601 writes them.
#include <stdio.h>
#include <time.h>

#include "charconv.h"
#include "value.h"

static bool take(span *rest, const char *set) {
    const bool found = rest->begin < rest->end && is_one_of(*rest->begin, set);
    rest->begin += found;
    return found;
}

// Takes `least` to `most` digits, whose value must not exceed `limit`.
static bool take_field(span *rest, int least, int most, int limit, int *value) {
    int count = 0;
    for (*value = 0; count < most && is_digit(*rest->begin); count++)
        *value = *value * 10 + *rest->begin++ - '0';
    return count >= least && *value <= limit;
}

// Years count from March here, which puts the leap day last, and from -400, so that none is negative. This is
// several times faster than timegm. A month of 13 is the next January.
static int days_since_1970(int year, int month, int day) {
    const int years = year + 400 - (month <= 2), months = (month + 9) % 12;
    return 365 * years + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 + day - 865566;
}

// With the year first, slashes and single digits are as clear as the standard's form.
static bool take_date(span *rest, moment *scanned) {
    int year = 0, month = 0, day = 1;
    if (!take_field(rest, 4, 4, 9999, &year)) return false;
    const bool has_day = length_of(*rest) > strlen("-01");
    if (!take(rest, has_day ? "-/" : "-") || !take_field(rest, has_day ? 1 : 2, 2, 12, &month)) return false;
    if (has_day && !(take(rest, "-/") && take_field(rest, 1, 2, 31, &day))) return false;
    const int days = days_since_1970(year, month, day);
    *scanned = (moment){has_day ? TIME_DATE : TIME_MONTH, (int64_t)days * SECONDS_A_DAY, 0};
    return month > 0 && day > 0 && days < days_since_1970(year, month + 1, 1);
}

static bool take_clock(span *rest, moment *scanned) {
    int hour = 0, minute = 0, second = 0;
    if (!take_field(rest, 1, 2, 24, &hour) || !take(rest, ":") || !take_field(rest, 2, 2, 59, &minute))
        return false;
    if (take(rest, ":")) {
        if (!take_field(rest, 2, 2, 59, &second)) return false;
        const bool has_fraction = take(rest, ".,");
        for (int unit = BILLION / 10; has_fraction && is_digit(*rest->begin); unit /= 10, rest->begin++) {
            if (unit == 0 && *rest->begin != '0') return false;
            scanned->nanoseconds += unit * (*rest->begin - '0');
        }
    }
    scanned->seconds += (hour * 60 + minute) * 60 + second;
    return hour < 24 || minute + second + scanned->nanoseconds == 0;
}

static bool take_zone(span *rest, moment *scanned) {
    take(rest, " ");
    if (equals(*rest, "Z") || equals(*rest, "z") || equals(*rest, "UTC")) return true;
    const int sign = *rest->begin == '-' ? -1 : 1;
    int hours = 0, minutes = 0;
    if (!take(rest, "+-") || !take_field(rest, 2, 2, 23, &hours)) return false;
    if ((take(rest, ":") || rest->begin < rest->end) && !take_field(rest, 2, 2, 59, &minutes)) return false;
    scanned->seconds -= sign * (hours * 60 + minutes) * 60;
    return rest->begin == rest->end;
}

bool moment_scan(span text, moment *scanned) {
    span rest = text;
    if (!take_date(&rest, scanned)) {
        *scanned = (moment){.form = TIME_OF_DAY};
        // 5:30 may as well be minutes and seconds.
        return length_of(text) >= strlen("05:30") && take_clock(&text, scanned) && text.begin == text.end;
    }
    if (rest.begin == rest.end) return true;
    if (scanned->form == TIME_MONTH || !take(&rest, "Tt ") || !take_clock(&rest, scanned)) return false;
    scanned->form = rest.begin == rest.end ? TIME_LOCAL : TIME_ZONED;
    return scanned->form == TIME_LOCAL || take_zone(&rest, scanned);
}

char *moment_print(char *out, int64_t ticks, const meaning *times) {
    const int rate = times->nanoseconds ? BILLION : MILLION;
    const int fraction = (int)((ticks % rate + rate) % rate);
    const time_t seconds = ticks / rate - (ticks % rate < 0);
    struct tm at;
    gmtime_r(&seconds, &at);
    if (times->time == TIME_OF_DAY) {
        at.tm_hour = (int)(seconds / 3600);  // which can be 24
    } else {
        out += snprintf(out, TEXT_KEY_SIZE, "%04d-%02d-%02dT", at.tm_year + 1900, at.tm_mon + 1, at.tm_mday);
        if (times->time <= TIME_DATE && ticks % ((int64_t)rate * SECONDS_A_DAY) == 0) {
            return out - strlen(times->time == TIME_MONTH && at.tm_mday == 1 ? "-01T" : "T");
        }
    }
    out += snprintf(out, TEXT_KEY_SIZE / 2, "%02d:%02d:%02d.%09d", at.tm_hour, at.tm_min, at.tm_sec,
                    fraction * (BILLION / rate));
    while (out[-1] == '0') out--;
    if (out[-1] == '.') out--;
    if (times->time == TIME_ZONED) *out++ = 'Z';
    return out;
}
