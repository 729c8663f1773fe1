"""Where the header is, how quotes are written, and which rows are no data."""

import gzip
import re
import shlex

import pytest

SUM = "--by k --sum v"
SAMPLE = 1 << 20
# Rows that fill the sample and a little more. They add nothing to a sum.
FILLER_ROWS = SAMPLE // 64 + 10
FILLER = f"z,{'0':>61}\n" * FILLER_ROWS
R_TABLE = '"k"\t"n"\t"v"\n"1"\t"a"\t10\t1.5\n"2"\t"b"\t20\t2.5\n"3"\t"a"\t30\t3.5\n'
LOG = (
    '10.0.0.1 - - [10/Oct/2026:13:55:36 -0700] "GET / HTTP/1.0" 200 5 "Moz (KHTML, like G)"\n'
    '10.0.0.2 - - [10/Oct/2026:13:55:37 -0700] "GET /a,b HTTP/1.0" 404 7 "curl; 8"\n'
    '10.0.0.1 - - [10/Oct/2026:13:55:38 -0700] "GET / HTTP/1.0" 200 1 "-"\n'
)
TWO_TABLES = "item,n\nopening,10\ncredits,5\n\nday,k,v\n2026-01-02,a,7\n2026-01-03,a,-2\n"

# The file, the query, the rows of the answer, and a part of the only remark, if there is one.
READ = {
    "decimals in the first row": ("a,1.5\nb,2\n", "--sum 2", "3.5", "looks like data"),
    "dates in the first row": ("1/2/26,a\n2/2/26,b\n", "--count", "2", "looks like data"),
    "cells that recur": ("pear,1\nfig,2\npear,2\n", "--by 1", "fig,1 pear,2", "looks like data"),
    "a column that recurs": ("a\nb\na\n", "--by 1", "a,2 b,1", "looks like data"),
    "a marker in the first row": ("?,1.5\n3,2.5\n", "--sum 2", "4", "looks like data"),
    "data under a title": ("Prices\na,1.5,x\nb,2.5,y\n", "--sum 2 --skip 1", "4", "like data"),
    "a named decimal": ("nm,400.5\na,1.5\nb,2.5\n", "--sum 400.5", "4", "--no-header"),
    "a header that is insisted on": ("a,1.5\nb,2\n", "--sum 2 --header", "2", None),
    "years": ("land,2019,2020\nPeru,5.5,6\nMali,1,2.5\n", "--sum 3", "8.5", None),
    "one year by name": ("land,2020\nPeru,6\nMali,2.5\n", "--sum 2020", "8.5", None),
    "dates above numbers": ("k,2026-01-01\na,1.5\nb,2\n", "--sum 2", "3.5", None),
    "numbered months": ("k,1,2\na,2,1\nb,1,2\n", "--count", "2", "--no-header"),
    "a number that names another column": ("id,1\n7,5\n8,6\n", "--sum 1", "11", "mean column 2"),
    "only text, by name": ("k,city\nann,Oslo\nbob,Bern\n", "--by k", "ann,1 bob,1", None),
    "mysql": ('k,v\n"a\\"",1\n"\\",\\\\",2\n', SUM, '""",\\",2 "a""",1', None),
    "mysql without quotes": ("k\tv\na\\\tb\t1\nc\\\\\t\\N\nc\\\\\t2\n", SUM, "a\tb,1 c\\,2", None),
    "a path": ('k,v\n"C:\\tmp\\",1\n"D:\\",2\n', SUM, "C:\\tmp\\,1 D:\\,2", None),
    "a path without quotes": ("k,v\nC:\\a\\,1\nC:\\\\b,2\n", SUM, "C:\\\\b,2 C:\\a\\,1", None),
    "escapes, but no quotes": (
        'k,v\n"a\\,b,1\n',
        f"{SUM} --quote none --escape backslash",
        '"""a,b",1',
        None,
    ),
    "an escape deep in the sample": (f'k,v\n{FILLER[:64000]}"a\\"",1\n', SUM, '"a""",1 z,0', None),
    "padded quotes": ('n, k, v\n1, "a,b" , 1\n2,  "c", 2\n', SUM, '"a,b",1 c,2', None),
    "a space after each delimiter": ('v, k\n1, "a, b"\n2, c\n3, "c"\n', SUM, '"a, b",1 c,5', None),
    "padded escapes": ('n, k, v\n1, "a\\",b", 1\n', SUM, '"a"",b",1', None),
    "late padded quotes": ("v, k\n" + "0, z\n" * 250_000 + '1, "a,b"\n', "--sum v", "1", None),
    "cat": ("k,v\na,1\nk,v\r\na,3\n\ufeffk,v\nk,v", SUM, "a,4", ":3: skipped 3 repeats"),
    "cat of text": ("k,w\na,x\nk,w\nb,y\n", "--count", "2", ":3: skipped 1 repeat"),
    "cat of one column": ("v\n1\nv\n2\n", "--sum v", "3", "skipped 1 repeat"),
    "a late cat": (f"k,v\n{FILLER}k,v\na,1\n", SUM, "a,1 z,0", f":{FILLER_ROWS + 2}: skipped 1 r"),
    "a header in quotes": ('k,v\n"\nk,v\n",1\na,2\n', "--sum v", "3", None),
    "a word that is the column's name": ("k\na\nk\nb\n", "--by k", "a,1 b,1 k,1", "also a cell"),
    "dashes": ("k,v\n---,---\na,1\n---,---\nb,2\n", "--count", "2", ":2: skipped the line of d"),
    "psql's dashes": ("k|v\n---+---\na|1\n", SUM, "a,1", "dashes"),
    "dashes for missing values": ("key,v\n-,-\na,1\n", "--count", "2", None),
    "iis": ("#Version: 1\n#Fields: k v\na 1\n#Date: x\n#Fields: k v\na 2\n", SUM, "a,3", None),
    "zeek": ("#path\tconn\n#fields\tk\tv\n#types\ts\ti\na\t1\n#close\tx\n", SUM, "a,1", None),
    "a column called fields": ("#fields\tv\na\t1\n", "--by fields --sum v", "a,1", None),
    "the second table": (TWO_TABLES, SUM, "a,5", "skipped 3 rows above the header on line 5"),
    "pairs above the table": ("id,17\nby,me\n\nk,v\na,1\n", SUM, "a,1", "skipped 2 rows"),
    "a title that is a name": ("v\nk,v\na,1\n", "--sum v", "1", "skipped 1 row"),
    "many notes": ("##x=1,y=2\n" * 900 + "#k\tv\tw\na\t1\t2\n", SUM, "a,1", "skipped 900 rows"),
    "r's row names": (R_TABLE, SUM, "a,5 b,2.5", "first column is taken to have no name"),
    "r's row names, ragged": (R_TABLE, f"{SUM} --ragged", "a,5 b,2.5", "--unnamed last"),
    "r's one column": ('"v"\n"1",5\n"2",6\n', "--sum v", "11", "first column"),
    "row names without quotes": ("k,v\nr1,a,1\nr2,a,2\n", SUM, "a,3", "first column"),
    "no name for the last": ('"k","v"\n"a",1,x\n"a",2,y\n', SUM, "a,3", "last column"),
    "the flag for it": (R_TABLE, "--sum v --unnamed last", "60", None),
    "delimiters in quotes": (
        '"k","n","v"\n"a","p;q;r"\n"a","p;q;r"\n',
        "--by k --ragged",
        "a,2",
        None,
    ),
    "names settle the delimiter": ("from|to,v\na|b,1\n", "--sum v", "1", None),
    "gff": (
        "##gff-version 3\nc\tgene\tI=a;N=b\n###\nd\texon\tI=b;N=c\n",
        "--by 2",
        "exon,1 gene,1",
        None,
    ),
    "ctrl-a": ("k\1v\na,b\0011\n", SUM, '"a,b",1', None),
    "an octal delimiter": ("k\2v\na\0021\n", rf"{SUM} --delimiter '\002'", "a,1", None),
    "an escaped tab": ("k\tv\na\t1\n", rf"{SUM} --delimiter '\t'", "a,1", None),
    "dollars": ('k,v\na,"$65,500"\na,$5\n', SUM, "a,65505", None),
    "pounds": ("k;v\na;£65,500\n", SUM, "a,65500", None),
    "dollars with a decimal comma": ("k;v\na;$1,500\na;$2,25\n", SUM, "a,3.75", None),
    "late dollars": (f'k,v\na,$5\n{FILLER}a,"$1,000"\n', SUM, "a,1005 z,0", None),
    "the accounting zero": (
        "k;v\na; $-   \na; $4.00 \na;$ -\n",
        "--mean v --round 2",
        "1.33",
        None,
    ),
    "three places": ("k\tv\na\t1.200\na\t0.850\n", SUM, "a,2.05", None),
    "a film": ("k,v\nUp,7\nTotal Recall,5\nBig,6\n", "--sum v", "18", None),
    "a missing label": ("k,v\na,1\nb,2\n,4\n", "--sum v", "7", None),
    "nothing": ("", "--by k", "", "is empty"),
    "only a header": ("k,v\n", "--by k", "", "no rows"),
}

# The file, the query, a part of the warning or error, and the answer once its first flag is given.
ADVISED = {
    "whole numbers in the first row": ("a,7\nb,8\n", "--sum 2", "is a number", "15"),
    "only text": ("ann,Oslo\nbob,Bern\n", "--count", "may be data", "2"),
    "a late escape": (
        f'k,v\n{FILLER}"a \\"b\\"",1\n',
        SUM,
        "no row in the first",
        '"a ""b""",1 z,0',
    ),
    "a late escape that swallows": (
        f'k,v\n{FILLER}"a\\"",1\n"b",2\n',
        "--sum v",
        "1 line later",
        "3",
    ),
    "a late escaped comma": (f"k,v\n{FILLER}a\\,b,1\n", "--sum v", "has 3 fields", "1"),
    "a late padded quote": (
        f'k,v\n{FILLER}a, "1,000.5"\n',
        "--sum v --decimal point",
        "space",
        "1000.5",
    ),
    "a quote closed in a later row": ('k,v\n"a,1\nb,2\n"c",4\n', "--sum v", ":2:1: the quote", "7"),
    "totals first": ("k,v\nTotal costs,7\na,4\nb,3\n", "--sum v", ":2: this row", "7"),
    "totals first of many": (
        f"k,v\nTotal cost,9\na,1\n{FILLER}a,8\n",
        "--sum v",
        ":2: this row",
        "9",
    ),
    "totals with no label": ("k,v\na,10\nb,-25\n,-15\n", "--sum v", ":4: the last row", "-15"),
    "late totals with no label": (f"k,v\n{FILLER}a,1\nb,2\n,3\n", "--sum v", "the last row", "3"),
    "totals with another label": ("k,v\na,1\nb,2\nc,3\nd,5\nWorld,11\n", "--sum v", ":6: ", "11"),
    "totals above a note": ("k,v\na,1\nb,2\nTotal,3\n\nSource: x,\n", "--sum v", ":4: ", "3"),
    "late totals above a note": (f"k,v\n{FILLER}a,1\nSumme,1\nQuelle,\n", "--sum v", "totals", "1"),
    "subtotals": (
        "k,n,v\na,x,1\na Total,,1\nb,y,4\nb Total,,4\nTotal,,5\n",
        "--sum v",
        "2 more",
        "5",
    ),
    "subtotals with no gap": ("k,v\na,1\na Total,1\nb,4\nb Total,4\n", "--sum v", "1 more", "5"),
    "a subtotal in the middle": (
        "k,v\n" + "a,1\n" * 900 + "Subtotal,900\n" + "a,1\n" * 900,
        "--sum v",
        ":902: ",
        "1800",
    ),
    "units": ("k,v\n,mm\na,1.5\nb,3\n", "--count", ":2: this row looks like units", "2"),
    "signs for units": ("k,v,w\n,-,$\na,1.5,2\nb,3,4\n", "--sum v", "looks like units", "4.5"),
    "units in a sum": ("k,v,w\nid,mm,h\na,1.5,2\nb,3,4\n", "--sum v", "looks like units", "4.5"),
    "the first table": (TWO_TABLES, "--sum n", ":5: ", "15"),
    "the first table, unnamed": (TWO_TABLES + "2026-01-04,b,1\n", "--count", ":5: ", "2"),
    "a second table as wide": ("k,v\na,1\nb,2\n\nx,y\nc,3\n", "--count", "another table", "2"),
    "a short header": ("k,v\n1,5,10\n2,5,20\n", SUM, "has 3 fields", "5,30"),
    "a short header, ragged": (
        "k,v\n1,5,10\n2,5,20\n",
        f"{SUM} --ragged",
        "one field short",
        "5,30",
    ),
    "a web log": (LOG, "--sum 8", "web log", "13"),
    "a web log with no header": (LOG, "--sum 8 --no-header", "web log", "13"),
    "totals above a short note": ("k,v\na,1\nTotal,1\nby me\n", "--sum v", ":4: ", "1"),
    "totals of one column": ("v\n10\n20\n5\n35\n", "--sum v", ":5: ", "35"),
    "totals of more than is listed": ("k,v\na,1\nb,2\nTotal sales,4\n", "--sum v", ":4: ", "3"),
    "dashes for units": ("key,v\n,-\na,1\nb,2\n", "--count", "looks like units", "2"),
    "spaces after some delimiters": ("v, k\n1, a\n2,a\n", SUM, "a space follows", "a,3"),
    "one unit": ("k,v\nname,mm\na,1\nb,2\n", "--count", "looks like units", "2"),
    "a header in other quotes": ('k,w\na,x\n"K","w"\nb,y\n', "--by k", ":3: ", "a,1 b,1"),
    "a web log's first field": (LOG, "--by 1", "web log", "10.0.0.1,2 10.0.0.2,1"),
    "a comment": ("k,v\na,1\n# note\na,2\n", SUM, ":3: ", "a,3"),
    "thousands in a tsv": ("k\tv\na\t1.200\na\t850\n", SUM, '"1.200"', "a,2050"),
    "a pound in windows-1252": (b"k,v\na,\xa3512\n", SUM, "not UTF-8", "a,512"),
    "a name in windows-1252": (b"k,H\xf6he\na,5\n", "--sum Höhe", "not UTF-8", "5"),
    "total for a date": (
        "d,v\n2026-01-02,1\nTotal,1\nby me,\n",
        "--by d:month",
        ":3:",
        "2026-01,1",
    ),
    "a closing note": ("k,v\na,1\n\n2 rows\n(end)\n", SUM, ":4: ", "a,1"),
}


def encoded(content):
    return content.encode() if isinstance(content, str) else content


def answer_in(output):
    return " ".join(output.decode().splitlines()[1:])


@pytest.mark.parametrize("name", READ)
def test_a_file_is_read_rightly(on_device, tmp_path, name):
    content, query, answer, remark = READ[name]
    path = tmp_path / "table"
    path.write_bytes(encoded(content))
    runs = [([path], b"")]
    if len(content) < 1000:
        runs.append((["--chunk-size", 3], encoded(content)))
    for arguments, stdin in runs:
        output, said = on_device.told("group", *arguments, *shlex.split(query), stdin=stdin)
        assert answer_in(output) == answer
        assert (remark in said and said.count("\n") == 1) if remark else said == "", said


def first_advice(message):
    """The first flags that a message offers."""
    value = r"(?: (?:'[^']*'|\d+|windows-1252|backslash|none|first|space|comma)(?![\w-]))?"
    flags = re.search(rf"(?:[Gg]ive|as in|out with) ((?:--[a-z-]+{value} ?)+)", message)
    return shlex.split(flags[1])


@pytest.mark.parametrize("name", ADVISED)
def test_following_the_advice_gives_the_answer(on_device, tmp_path, name):
    content, query, cause, answer = ADVISED[name]
    path = tmp_path / "table"
    path.write_bytes(encoded(content))
    arguments = ("group", path, *shlex.split(query))
    message = on_device.run(*arguments).stderr.decode()
    assert cause in message
    output, said = on_device.told(*arguments, *first_advice(message))
    assert answer_in(output) == answer
    assert said == "" or "looks like data" in said


@pytest.mark.parametrize("chunk_size", ["64K", "2M"])
def test_a_repeated_header_is_found_wherever_ranges_end(on_device, chunk_size):
    """Ranges are read in steps of 256 KiB, and each header here is one byte further across one."""
    header, step = b"\xef\xbb\xbfkey,value\n", 256 << 10
    data, rows = b"", 0
    for shift in range(len(header) + 1):
        data += b"a,1\n" * ((step - len(header)) // 4 - 2)
        rows += (step - len(header)) // 4 - 1
        data += b"1".rjust((shift + 1) * step - shift - len(data) - 3).join([b"a,", b"\n"]) + header
    flags = ("--sum", "value", "--chunk-size", chunk_size)
    output, said = on_device.told("group", *flags, stdin=header + data)
    assert answer_in(output) == str(rows)
    assert f"skipped {len(header) + 1} repeats" in said


def test_swallowed_rows_are_not_skipped_as_one_bad_row(on_device):
    data = b'k,v\n"a,1\nb,2\n"c",4\n'
    assert ":2:1: " in on_device.fails(1, "group", "--sum", "v", "--skip-bad-rows", stdin=data)


def test_escapes_can_be_turned_off(on_device):
    flags = ("--by", "k", "--escape", "none")
    assert on_device("group", *flags, stdin=b'k,v\n"a\\"b",1\n') == b'k,count\n"a\\b""",1\n'


def test_later_files_follow_the_first(twinfold, tmp_path):
    paths = [tmp_path / name for name in ("plain", "unclear", "headed")]
    for path, text in zip(paths, ["a,1.5\nb,2\n", "c,3\nd,4\n", "k,v\ne,5\n"]):
        path.write_text(text)
    assert twinfold("group", *paths[:2], "--sum", 2) == b"sum_2\n10.5\n"
    assert "looks like a header" in twinfold.fails(1, "group", *paths, "--sum", 2)


def test_trees_read_a_table_with_no_header(twinfold, tmp_path):
    table, guessed, told = (tmp_path / name for name in ("table", "guessed.json", "told.json"))
    table.write_text("".join(f"{row % 7}.5,{row % 3}.25,{row % 5}\n" for row in range(50)))
    train = ("train", table, "--target", 3, "--rounds", 2, "-o")
    assert "looks like data" in twinfold.told(*train, guessed)[1]
    twinfold(*train, told, "--no-header")
    assert guessed.read_bytes() == told.read_bytes()
    assert len(twinfold("predict", guessed, table).splitlines()) == 51


def test_a_model_whose_categories_have_spaces_still_gets_them(twinfold, tmp_path):
    table, model = tmp_path / "table", tmp_path / "model.json"
    rows = "".join(f"{row % 2 * 10}, {'ab'[row % 2]}\n" for row in range(40))
    table.write_text("y,k\n" + rows)
    twinfold("train", table, "--target", "y", "--objective", "squared", "-o", model)
    spaced = twinfold.told("predict", model, stdin=f"y, k\n{rows}".encode())
    assert spaced == (twinfold("predict", model, table), "")
    assert (
        ":3: this row has nothing but"
        in twinfold.told("predict", model, stdin=b"y,k\n1, a\n,\n")[1]
    )


@pytest.mark.parametrize("size", ["1,000", "1.000"])
def test_a_layer_s_size_is_not_guessed_at(twinfold, tmp_path, size):
    path = tmp_path / "layers"
    path.write_text(f"count;forward;backward_input;backward_weight;activation\n4;1;1;1;{size}\n")
    flags = ("--layers", path, "--ranks", 2, "--microbatches", 2)
    assert "thousands mark" in twinfold.fails(1, "plan", *flags)


def test_euc_kr_means_what_windows_saves(twinfold):
    data = "k\n똠\n".encode("cp949")
    assert (
        twinfold("group", "--by", "k", "--encoding", "EUC-KR", stdin=data)
        == "k,count\n똠,1\n".encode()
    )


def test_count_notes_an_empty_input(twinfold):
    assert "<stdin> is empty" in twinfold.told("count", stdin=gzip.compress(b""))[1]


def test_ranks_read_and_warn_as_one_process_does(twinfold, mpirun, tmp_path):
    path = tmp_path / "table"
    part = '"k","v"\n' + '"1","a\\",\\\n",1\n' * 40_000
    path.write_text(part * 3 + '"2","Total",120000\n')
    output, said = twinfold.told("group", path, "--sum", "v")
    assert (output, said.count("\n")) == (b"sum_v\n240000\n", 3)
    done = mpirun((3, "group", path, "--sum", "v"))
    assert (done.stdout, done.stderr) == (output.decode(), said)
    piped = mpirun((2, "group", "--by", 1, "--max", 2), stdin='"a\\"",1.5\n"a\\"",2.5\n')
    assert piped.stdout == '1,max_2\n"a""",2.5\n'


@pytest.mark.parametrize("early", [999, 1100])
@pytest.mark.parametrize(
    "picked", ["arg_max(zip, id)", "mode(zip)", "last(zip) filter (where id > 0)"]
)
def test_leading_zeros_that_come_late_are_kept(on_device, tmp_path, early, picked):
    cells = [f"{i},{10_000 + i if i < early else '01234'}\n" for i in range(early + 2)]
    (tmp_path / "t.csv").write_text("id,zip\n" + "".join(cells))
    assert on_device("group", tmp_path / "t.csv", "--agg", f"z = {picked}") == b"z\n01234\n"
