"""solver.c as a plain script."""

for i in range(int(input())):
    print("?", i, flush=True)
    if int(input()) != i + 1:
        raise SystemExit(1)
print("! 0")
