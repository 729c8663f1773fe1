import io

import pytest
import twinfold


@pytest.mark.parametrize(
    ("text", "options", "total"),
    [
        ("a,1.5\nb,2\n", {"sum": 2, "header": True}, 2),
        ("a,1\nb,2\n", {"sum": 2, "header": False}, 3),
        ("k,v\n1,5,10\n2,5,20\n", {"sum": "v", "unnamed": "first"}, 30),
        ("k,v\n1\\0,4\n", {"sum": "v", "escape": "backslash", "where": "k = 1\0"}, 4),
        ("k\2v\na\0027\n", {"sum": "v", "delimiter": "\\002"}, 7),
    ],
)
def test_an_option_overrides_the_guess(text, options, total):
    found = twinfold.group(io.StringIO(text), **options)
    assert found.to_string("csv").split()[1] == str(total)
