// The judge of guess.py as a Codeforces interactor. Put testlib.h beside it, then:
//
//     interact run --solver examples/programs/solver.cpp --judge examples/programs/interactor.cpp --input examples/programs/sample.in
#include "testlib.h"

int main(int argc, char **argv) {
    registerInteraction(argc, argv);
    int n = inf.readInt(), x = inf.readInt(), queries = 0;
    std::cout << n << std::endl;
    while (ouf.readToken("[?!]", "kind") == "?") {
        if (++queries > 30) quitf(_wa, "more than 30 queries");
        std::cout << (x <= ouf.readInt(1, n, "y") ? "<=" : ">") << std::endl;
    }
    int answer = ouf.readInt(1, n, "answer");
    if (answer != x) quitf(_wa, "the number was %d, not %d", x, answer);
    quitf(_ok, "%d queries", queries);
}
