"""Turn a name, a file or an address into a problem, solver, judge, generator or test."""
