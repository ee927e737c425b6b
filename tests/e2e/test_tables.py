"""CSV and TSV, as programs and spreadsheets write them, and counting by field."""

import pytest

from harness import TINY

BOM = b"\xef\xbb\xbf"


@pytest.mark.parametrize("options, given, expected", [
    ("--column id", b'id,t\r\n3,c\r\n1,"x\r\n""y"""\r\n2,"b,b"\r\n',
     b'id,t\r\n1,"x\r\n""y"""\r\n2,"b,b"\r\n3,c\r\n'),
    ("--column a", BOM + b'"a",b\r\nz,1\r\ny,2', BOM + b'"a",b\r\ny,2\r\nz,1\r\n'),
    ("--column n:n", b"k,n\na,1\nb,\nc,-5\nd,1.0\ne,1E-1\n",
     b"k,n\nb,\nc,-5\ne,1E-1\na,1\nd,1.0\n"),
    ("-t ; --column city --column price:nr", b"city;price\nb;2\na;9\nb;10\n",
     b"city;price\na;9\nb;10\nb;2\n"),
    ("--no-header -k2,2", BOM + b"x,b\ny,a\n", BOM + b"y,a\nx,b\n"),
    ("--header=2 --column a", b"Title\na,b\n2,x\n1,y\n", b"Title\na,b\n1,y\n2,x\n"),
    ("-u --column a", b'a,b\n"k",2\nk,1\n', b'a,b\n"k",2\n'),
    ("--column city", b"ID, City \n1,z\n2,y\n", b"ID, City \n2,y\n1,z\n"),
    ("--column a", b"A,a\n1,z\n2,y\n", b"A,a\n2,y\n1,z\n"),
    ("--column a", b"a,b\n", b"a,b\n"),
    ("--column a", b"", b""),
])
@pytest.mark.parametrize("tuning", [[], ["--tune=split=1"]], ids=["default", "tiny"])
def test_rows_come_out_byte_for_byte(tp, options, given, expected, tuning):
    words = ["sort", "--format=csv", *options.split(), *tuning]
    assert tp(*words, tp.write("in", given)) == tp(*words, input=given) == expected


def test_tsv_keeps_commas_within_cells(tp):
    assert tp("sort", "--format=tsv", "--column=b", input=b"a\tb\n1,a\tz\n2,z\ty\n") \
        == b"a\tb\n2,z\ty\n1,a\tz\n"


def test_the_header_comes_once_from_several_inputs_and_in_every_part(tp):
    tp.write("in/1", BOM + b"a,b\n4,x\n1,x\n")
    tp.write("in/2", b"")
    tp.write("in/3", b'"a","b"\n3,x\n2,x\n')
    tp("sort", "--format=csv", "--parts=2", "--output-dir=out", "in")
    assert tp.parts("out") == [BOM + b"a,b\n1,x\n2,x\n", BOM + b"a,b\n3,x\n4,x\n"]
    assert tp("sort", "--format=csv", "--column=a:n", "-m", "out") \
        == BOM + b"a,b\n1,x\n2,x\n3,x\n4,x\n"


@pytest.mark.parametrize("given, told", [
    (b"id,cost\n1,2\n", ["row 1", "'price'", "'cost'"]),
    (b"id;price\n1;2\n", ["row 1", "-t ';'"]),
    (b"Sales in May\nid,price\n1,2\n2,3\n", ["row 1", "title"]),
    (b"sep=;\nid;price\n1;2\n", ["row 1", "sep=;"]),
    (b"price,price\n1,2\n", ["row 1", "both"]),
    (b"id,price\n" + b"1,2\n" * 3000 + b'2,"3\n4,5\n', ["row 3002", "never closed"]),
    (b"id,price\n" + b'"\n",2\n' * 3000 + b'2,"1,5"\n', ["row 3002", "1,5"]),
    ("id,price\n1,2\n".encode("utf-16"), ["UTF-16"]),
    (b"id,price\r1,2\r2,1\r", ["carriage return"]),
], ids=lambda value: value[-1] if isinstance(value, list) else "")
@pytest.mark.parametrize("command", ["sort --column=price:n", "count -k1,1 --sum=price"])
def test_a_doubtful_table_is_refused_by_file_row_and_cause(tp, command, given, told):
    message = tp.refuses(*command.split(), "--format=csv", *TINY, tp.write("sales.csv", given))
    assert all(words in message for words in ["sales.csv", *told]), message


@pytest.mark.parametrize("command", ["sort -k2,2n", "count -k1,1 --sum=2"])
def test_the_wrong_separator_is_noticed_for_numbered_columns_too(tp, command):
    assert "-t ';'" in tp.refuses(*command.split(), "--format=csv", input=b"a;b\nx;2\ny;1\n")


def test_inputs_whose_headers_differ_are_refused(tp):
    message = tp.refuses("sort", "--format=csv", tp.write("a.csv", b"x,y\n1,2\n"),
                         tp.write("b.csv", b"y,x\n1,2\n"))
    assert "b.csv: row 1: the header differs" in message


def test_counted_cells_are_quoted_where_tsv_needs_it(tp):
    given = b'a,b\n"x\ty",1\nx,"y\t1"\n"two\nlines","""q"""\n5" disk,"1,5"\n'
    expected = b'5" disk\t1,5\t1\n"two\nlines"\t"""q"""\t1\nx\t"y\t1"\t1\n"x\ty"\t1\t1\n'
    assert tp("count", "--format=csv", input=given) == expected
    assert tp("count", "--format=csv", "--column=a", "--column=b", input=given) == expected


def test_counts_pass_32_bits(tp):
    assert tp("count", "-k1,1", "--sum=2", input=b"k 4294967296\nk 1\n") == b"k\t4294967297\n"


def test_a_sum_of_text_names_its_line(tp):
    tp.write("log", b"k 1\n" * 2000 + b"k n/a\n")
    assert "log: line 2001" in tp.refuses("count", "-k1,1", "--sum=2", *TINY, "log")


def test_a_column_to_sum_may_be_named_by_digits(tp):
    tp.write("in", b"city,2024,2\nOslo,5,7\nOslo,1,2\n")
    words = ["count", "--format=csv", "--column=city", "in"]
    assert tp(*words, "--sum=2024") == tp(*words, "--sum=02") == b"Oslo\t6\n"
    assert tp(*words, "--sum=3") == b"Oslo\t9\n"
    assert "write 02 or 03" in tp.refuses(*words, "--sum=2")
    assert "no column is named '7'" in tp.refuses(*words, "--sum=7")


def test_the_first_input_says_how_the_output_begins_and_a_last_row_ends(tp):
    files = tp.write("unix", b"b,1\na,2"), tp.write("windows", BOM + b"c,3\r\n")
    assert tp("sort", "--format=csv", "--no-header", *files) == b"a,2\nb,1\nc,3\r\n"


def test_a_key_with_a_nul_never_becomes_a_cut_point(tp):
    tp.write("in", b"a,b\na,a\nb,b\nx\0a,1\nx\0b,1\n")
    words = ["sort", "--format=csv", "--parts=2", "in", "--output-dir=out"]
    assert "holds a NUL" in tp.refuses(*words, "--sampler=tera")
    assert b"has no _partition.lst" in tp.run(*words).stderr
    assert tp.parts("out") == [b"a,b\na,a\nb,b\n", b"a,b\nx\0a,1\nx\0b,1\n"]


@pytest.mark.parametrize("option", ["--format=csv", "--header"])
def test_validate_compares_headers(tp, option):
    result = tp.run("validate", option, "--input", tp.write("in", b"a,b\n1,2\n"),
                    tp.write("out", b"b,a\n1,2\n"))
    assert result.returncode == 1 and b"another header" in result.stdout
