import pytest
from hypothesis import given
from hypothesis import strategies as st

from opg.errors import OpgError
from opg.tables import read_table, write_table
from tests.support import rows


@pytest.mark.parametrize(
    "text",
    [
        "study,split\na,train\n",
        "\ufeffStudy;SPLIT\r\n\r\na;train\r\n;\r\n",
        "Our studies\n\nsplit\tstudy\ntrain\t a \n",
        'sep=,\n"study", "split"\n"a", "train"',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    found = [row for _, row in read_table(tmp_path / "t.csv", ["study", "split"])]
    assert found == [{"study": "a", "split": "train"}]


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"name,split\n", "no line names the columns"),
        (b"study,split\nJos\xe9,train\n", "UTF-8"),
        (b"study,split\na,b,train\n", "line 2: more cells"),
        (b"study,split,split\n", "two columns"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(OpgError, match=f"t.csv.*{cause}"):
        list(read_table(tmp_path / "t.csv", ["study", "split"]))


@given(st.text("=+-@'a,;\"é1", min_size=1))
def test_a_name_comes_back_whole_and_never_starts_a_formula(tmp_path_factory, name):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    write_table(path, ["study", "fdi"], [[name, 11]])
    assert [row["study"] for _, row in read_table(path, ["study", "fdi"])] == [name]
    assert rows(path)[0]["study"][0] not in "=+-@"


def test_any_one_of_several_columns_can_be_required(tmp_path):
    (tmp_path / "t.csv").write_text("Patients\nPath;Age\na;3\n")
    assert list(read_table(tmp_path / "t.csv", [("study", "path")])) == [
        (3, {"path": "a", "age": "3"})
    ]
    with pytest.raises(OpgError, match="columns study or name, age"):
        list(read_table(tmp_path / "t.csv", [("study", "name"), "age"]))


def test_a_column_name_never_starts_a_formula(tmp_path):
    write_table(tmp_path / "t.csv", ["study", "=a1"], [["a", "b\u2028c"]])
    assert list(rows(tmp_path / "t.csv")[0]) == ["study", "'=a1"]
    assert list(read_table(tmp_path / "t.csv", ["study"])) == [
        (2, {"study": "a", "=a1": "b\u2028c"})
    ]
