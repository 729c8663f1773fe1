"""One table, saved in each of the ways that people and programs save it."""

import gzip

import pytest

ROWS = [
    ("city", "fare"),
    ("Zürich", "1234.5"),
    ("Bern", "-12.5"),
    ("Zürich", "3"),
    ("Bern", ""),
    ("Oslo", "1000"),
]
QUERY = ("--by", "city", "--sum", "fare", "--count")
ANSWER = "city,sum_fare,count\nBern,-12.5,2\nOslo,1000,1\nZürich,1237.5,2\n".encode()


def saved(rows=ROWS, delimiter=",", ends=("\n",)):
    return "".join(delimiter.join(row) + ends[i % len(ends)] for i, row in enumerate(rows))


def with_fares(*fares, delimiter=";"):
    return saved([ROWS[0], *((row[0], fare) for row, fare in zip(ROWS[1:], fares))], delimiter)


CLEAN = saved()
HEADER, BODY = CLEAN.split("\n", 1)

# A name, the file, and its flags.
QUIET_FORMS = [
    ("crlf", saved(ends=["\r\n"])),
    ("cr", saved(ends=["\r"])),
    ("cr cr lf", saved(ends=["\r\r\n"])),
    ("mixed line ends", saved(ends=["\r", "\n", "\r\r\n", "\r\n"])),
    ("empty rows", "\n" + saved(ends=["\n\n", "\n \t\n"]) + "\x1a"),
    ("a delimiter after all rows", saved(ends=[",\n"])),
    ("a delimiter after the data rows", f"{HEADER}\n" + saved(ROWS[1:], ends=[",\r\n"])),
    ("a delimiter after the header", f"{HEADER},\n{BODY}"),
    ("sep line", "sep=:\r\n" + saved(delimiter=":")),
    ("skip", f"a,b\n\n1,2\n{CLEAN}", "--skip", "3"),
    ("skip footer", f"{CLEAN}Total,2225\n\nPrinted today\r\n\n", "--skip-footer", "3"),
    ("comments", f'## a,"b\n{HEADER}\n##,"\n{BODY}## end', "--comment", "##"),
    ("names in another case", f"CITY,Fare\n{BODY}"),
    ("names with spaces and a hash", f'# city , "fare"\n{BODY}'),
    ("an exact name first", saved([(*row, "x") for row in ROWS]).replace("fare,x", "fare,Fare")),
    ("utf-8 with a bom", CLEAN.encode("utf-8-sig"), "--encoding", "windows-1252"),
    ("utf-16le", saved(delimiter="\t", ends=["\r\n"]).encode("utf-16")),
    ("utf-16be", ("\ufeff" + CLEAN).encode("utf-16-be")),
    ("windows-1252", CLEAN.encode("cp1252"), "--encoding", "Windows-1252"),
    ("gbk", CLEAN.encode("gbk"), "--encoding", "GBK"),
    ("spaced and signed numbers", with_fares(" 1234.5 ", "−12.5", "+3", " ", "1E3")),
    ("no zero before the point", with_fares(".12345e4", "-.125E2", "3.", "", "1000")),
    ("decimal commas", with_fares("1234,5", "-12,5", "3", "NA", "1000")),
    ("decimal commas and points", with_fares("1.234,50", "-12,50", "3,00", "", "1.000")),
    ("thousands commas", with_fares('"1,234.50"', "-12.5", "3", "", '"1,000"', delimiter=",")),
    ("thousands spaces", with_fares("1 234,5", "-12,5", "3", "", "1\u202f000")),
    ("thousands apostrophes", with_fares("1'234.5", "-12.5", "3", "", "1’000")),
    ("dollars", with_fares("$1,234.50", "-$12.50", "$3", "", "1000")),
    ("accounting", with_fares(" $1,234.50 ", " $(12.50)", "$3.00", "", "$1,000")),
    ("euros", with_fares("1.234,50 €", "12,50- €", "3\xa0€", "", "1.000 €")),
    ("percentages", with_fares("1234.5%", "(12.5%)", "3 %", "", "1000%")),
    ("a named unit", with_fares("CHF 1234.5", "CHF -12.5", "3", "", "1000"), "--symbol", "CHF"),
    ("a named mark", with_fares("1.234,500", "-12,500", "3", "", "1.000"), "--decimal", "comma"),
    (
        "missing markers",
        with_fares("1234,5", "-12,5", "3", "-99.9", "1000"),
        *("--missing", "-99.9", "--missing", "?"),
    ),
    ("trim", saved([(f" {city}\xa0 ", fare) for city, fare in ROWS]), "--trim"),
    (
        "runs of blanks",
        saved([(f" {a}", r'"say \"x y\" \\"', f'"{b}" ') for a, b in ROWS], " \t "),
        *("--delimiter", "space"),
    ),
    ("ragged", saved([(*row, *"x" * (i % 3)) for i, row in enumerate(ROWS)]), "--ragged"),
    ("gzip", gzip.compress(CLEAN.encode())),
    ("gzip members", b"".join(gzip.compress(bytes([byte])) for byte in CLEAN.encode()) + bytes(9)),
    ("gzip of utf-16", gzip.compress((CLEAN + "end").encode("utf-16")), "--skip-footer", "1"),
]

REMARKED_FORMS = [
    ("title", f"Fares\n{CLEAN}", ':1: skipped 1 row above the header on line 2, starting with "Fa'),
    ("padded title", f"Fares,\n,\nin CHF,\n{CLEAN}", "skipped 2 rows above the header on line 4"),
    ("wide title", f"Fares, March\n\n{CLEAN}", "skipped 1 row above the header on line 3"),
    ("bare delimiters", f"{CLEAN},\n,\n", "skipped 2 rows with nothing but delimiters"),
]


@pytest.mark.parametrize("form", QUIET_FORMS, ids=lambda form: form[0])
def test_a_form_gives_the_clean_answer(on_device, tmp_path, form):
    _, content, *flags = form
    data = content.encode() if isinstance(content, str) else content
    path = tmp_path / "table"
    path.write_bytes(data)
    assert on_device.told("group", path, *QUERY, *flags) == (ANSWER, "")
    assert on_device.told("group", *QUERY, *flags, "--chunk-size", 3, stdin=data) == (ANSWER, "")


@pytest.mark.parametrize("form", REMARKED_FORMS, ids=lambda form: form[0])
def test_what_is_skipped_is_reported(on_device, form):
    output, remarks = on_device.told("group", *QUERY, stdin=form[1].encode())
    assert output == ANSWER
    assert form[2] in remarks


def test_zstd_frames(on_device):
    # From the zstd command: the header in one frame, and then a thousand rows of a,1 in another.
    packed = bytes.fromhex(
        "28b52ffd04582100006b2c760a8a3fadea28b52ffd04585d000020612c310a010099df77441c5453bf"
    )
    assert on_device("group", "--by", "k", "--sum", "v", stdin=packed) == b"k,sum_v\na,1000\n"
    assert "zstd archive is damaged" in on_device.fails(1, "group", stdin=packed[:-1] + b"?")


def test_shift_jis_keeps_its_backslash(on_device):
    data = "名前,数\n表\\①,1\n".encode("cp932")
    output = on_device(
        "group", "--by", "名前", "--sum", "数", "--encoding", "Shift-JIS", stdin=data
    )
    assert output.decode() == "名前,sum_数\n表\\①,1\n"


def test_each_of_several_files_has_its_own_form(on_device, tmp_path):
    contents = [
        b"",
        saved(ROWS[:2]).encode(),
        gzip.compress("Title\n\nFARE;x;City\n-12,5;;Bern\n3;;Zürich\n".encode("utf-16")),
        b"fare\tcity\n",
        b"sep=|\rcity|fare\rBern|\rOslo|1 000",
    ]
    paths = [tmp_path / str(index) for index in range(len(contents))]
    for path, content in zip(paths, contents):
        path.write_bytes(content)
    output, said = on_device.told("group", *paths, *QUERY, "--stats")
    assert output == ANSWER
    assert (
        f'read {paths[2]}: gzip, UTF-16LE, delimiter ";", 3 columns, header on line 3;'
        ' column "FARE": decimal comma\n'
    ) in said
    paths[3].write_text("city,tip\n")
    assert f'{paths[3]}: there is no column "fare"' in on_device.fails(1, "group", *paths, *QUERY)


def test_forms_hold_past_the_sample_in_many_archives(on_device, tmp_path):
    rows = 90_000
    text = "k;v\n" + 'a;"1.000,5"\n"b\rc";(2)\r\n' * rows + '# x;"\ra;1,25\r\r\nTotal;9\n'
    paths = [tmp_path / f"{index}.gz" for index in range(5)]
    for path in paths:
        path.write_bytes(gzip.compress(text.encode(), 1))
    flags = ("--by", "k", "--sum", "v", "--comment", "#", "--skip-footer", 1, "--threads", 3)
    expected = f'k,sum_v\na,{5 * (rows * 1000.5 + 1.25)}\n"b\rc",{-10 * rows}\n'
    assert on_device("group", *paths, *flags).decode() == expected


def test_count_reads_the_same_line_ends_encodings_and_archives(on_device):
    data = gzip.compress("é\rb\r\r\né\r\n\né".encode("cp1252"))
    output = on_device("count", "--encoding", "cp1252", stdin=data)
    assert output.decode() == 'line,count\né,3\n"",1\nb,1\n'


def test_a_single_column_may_have_decimal_commas(on_device):
    assert on_device("group", "--sum", "v", stdin=b"v\n1,5\n2\n") == b"sum_v\n3.5\n"


def test_a_long_number_may_have_a_style(on_device):
    data = f"k;v\na;(1{'.000' * 15},5)\na;1{'.000' * 14},25\n".encode()
    output = on_device("group", "--sum", "v", "--min", "v", "--max", "v", stdin=data)
    assert output.decode().split()[1] == f"-{10**45 - 10**42}.25,-{10**45}.5,{10**42}.25"


def test_a_missing_marker_sorts_last_among_numeric_keys(on_device):
    output = on_device("group", "--by", "k", "--missing", "?", stdin=b"k\n10\n?\n9\n")
    assert output == b"k,count\n9,1\n10,1\n?,1\n"


def test_keys_keep_their_spaces(on_device):
    assert on_device("group", "--by", "k", stdin=b"k,v\n a,1\na,1\n") == b"k,count\n a,1\na,1\n"


@pytest.mark.parametrize(
    ("data", "flags", "warning"),
    [
        (b"k,v\na,1\n\nTotal:,1\n\n", (), ':4: the last row, "Total:", looks like a row of totals'),
        (b"a,7\nb,8\n", (), ':1: the name of column "7" is a number'),
        (b'k\tv\tw\na\t1\t"6\nb\t2\t7"\n', (), ":2: a quoted cell holds both tabs and line breaks"),
        (b"k,v\n\xe9,1\n\xfc,1\n", (), "--encoding"),
        (b"k,v\n" + b"a,1\n" * 300_000 + b"\xe9,1\n", ("--format", "json"), "--encoding"),
    ],
    ids=["totals", "numeric header", "swallowed rows", "other bytes", "late other bytes"],
)
def test_a_doubtful_file_gets_one_warning(on_device, data, flags, warning):
    _, said = on_device.told("group", "--by", 1, "--sum", 2, *flags, stdin=data)
    assert warning in said
    assert said.count("\n") == 1


def test_no_header_skips_nothing_by_guessing(on_device):
    data = b"Title\na,1\nb,2\n"
    assert "<stdin>:2: " in on_device.fails(1, "group", "--no-header", stdin=data)
    assert on_device("group", "--no-header", "--ragged", stdin=data) == b"count\n3\n"
