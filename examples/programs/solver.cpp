// A contestant's solver for guess.py.
//
//     interact run examples/guess.py --solver examples/programs/solver.cpp
#include <iostream>
#include <string>

int main() {
    long long lo = 1, hi;
    std::cin >> hi;
    while (lo < hi) {
        long long mid = (lo + hi) / 2;
        std::cout << "? " << mid << std::endl;
        std::string reply;
        std::cin >> reply;
        if (reply == "<=") hi = mid;
        else lo = mid + 1;
    }
    std::cout << "! " << lo << std::endl;
}
