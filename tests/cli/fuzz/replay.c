/* Stands in for libFuzzer with any compiler: runs a harness on every prefix of each file named. */
#include <string.h>

#include "fuzz.h"

int main(int argc, char **argv) {
    require(argc > 1, "there is a corpus");
    for (int i = 1; i < argc; i++) {
        static uint8_t content[1 << 16];
        FILE *file = fopen(argv[i], "rb");
        require(file != NULL, "the file opens");
        const size_t size = fread(content, 1, sizeof content, file);
        fclose(file);
        printf("%s\n", argv[i]);

        for (size_t prefix = 0; prefix <= size; prefix++) {
            uint8_t *exact = malloc(prefix > 0 ? prefix : 1); /* so that a sanitizer sees any read past it */
            require(exact != NULL, "there is memory");
            memcpy(exact, content, prefix);
            LLVMFuzzerTestOneInput(exact, prefix);
            free(exact);
        }
    }
    return EXIT_SUCCESS;
}
