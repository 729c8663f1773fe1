"""The C++ in docs/segments.md is what the tests mark with `// example: NAME` and `// end`."""

import re
import textwrap
from pathlib import Path

HERE = Path(__file__).parent


def test_the_manual_shows_the_tested_examples():
    examples = {}
    for source in sorted(HERE.glob("*.cpp")):
        for name, code in re.findall(
            r"// example: (\w+)\n(.*?) *// end\n", source.read_text(), re.S
        ):
            examples.setdefault(name, []).append(textwrap.dedent(code))
    shown = re.findall(r"```cpp\n(.*?)```", (HERE / "../../docs/segments.md").read_text(), re.S)
    assert shown
    assert sorted(shown) == sorted("\n".join(parts) for parts in examples.values())
