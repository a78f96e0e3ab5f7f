// A crash, a sanitizer's report or a hang ends the program, so these say first which case was running.
#pragma once

#include <string>

// `kernel` names the running kernel, or returns NULL.
void install_last_words(const char *(*kernel)());

// While it lives, a death prints `text`, and the program dies after `seconds`. One may live at a time.
class LastWords {
public:
    LastWords(const std::string &text, unsigned seconds);
    LastWords(const LastWords &) = delete;
    LastWords &operator=(const LastWords &) = delete;
    ~LastWords();

    // Starts the time anew. Any thread may call this.
    void postpone() const;

private:
    unsigned seconds_;
};
