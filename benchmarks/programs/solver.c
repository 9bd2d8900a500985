/* Reads n, asks "? i" n times and expects i + 1, then says "! 0". */
#include <stdio.h>

int main(void) {
    long n, reply;
    if (scanf("%ld", &n) != 1) return 1;
    for (long i = 0; i < n; i++) {
        printf("? %ld\n", i), fflush(stdout);
        if (scanf("%ld", &reply) != 1 || reply != i + 1) return 1;
    }
    puts("! 0");
}
