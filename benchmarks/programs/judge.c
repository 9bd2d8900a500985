/* The judge of solver.c. Arguments: n, and the exit status that accepts. */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    char kind;
    long asked;
    puts(argv[1]), fflush(stdout);
    while (scanf(" %c %ld", &kind, &asked) == 2) {
        if (kind == '!') return argc > 2 ? atoi(argv[2]) : 0;
        printf("%ld\n", asked + 1), fflush(stdout);
    }
    return 1;
}
