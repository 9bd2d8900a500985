"""Limits and last words in runtimes that have ways of their own."""

import shutil

import pytest

from interact import run
from tests.referee.cases import strict

pytestmark = pytest.mark.asyncio

JAVA = """
public class Main {
    static int[][] hoard = new int[1000][];

    public static void main(String[] args) {
        new Thread(null, () -> {
            for (int i = 0; i < Integer.parseInt(args[0]); i++) hoard[i] = new int[40 << 20];
            System.out.println("good");
        }, "deep", 1 << 26).start();
    }
}
"""


@pytest.mark.skipif(not shutil.which("javac"), reason="Java is not installed")
@pytest.mark.parametrize(("arrays", "verdict"), [(1, "AC"), (1000, "MLE")])
async def test_java_may_use_most_of_its_memory_limit(tmp_path, arrays, verdict):
    (tmp_path / "Main.java").write_text(JAVA)
    result = await run(f"{tmp_path}/Main.java {arrays}", strict, "1", memory_limit=256)
    assert result.verdict == verdict, str(result)


@pytest.mark.skipif(not shutil.which("rustc"), reason="Rust is not installed")
async def test_a_rust_panic_is_quoted(tmp_path, monkeypatch):
    monkeypatch.setenv("RUST_BACKTRACE", "1")
    (tmp_path / "main.rs").write_text('fn main() { panic!("the reason"); }')
    result = await run(tmp_path / "main.rs", strict, "1")
    assert result.verdict == "RTE"
    assert result.message.endswith('it last wrote "the reason"')
