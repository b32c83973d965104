import pytest

from opg.batch.chart_folder import ChartFolder
from opg.errors import OpgError, UsageError
from opg.summary.groups import Grouping, group_rows
from opg.summary.patients import read_patients
from tests.summary.charts import entry, write_charts

NAMES = "007", "51", "2019/IM1", "2020/IM1", "José", *(f"n{number}" for number in range(24))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    entries = [*map(entry, NAMES), entry("copy", digest="51"), entry("bad", cause="empty")]
    return ChartFolder(write_charts(tmp_path_factory.mktemp("patients") / "charts", entries))


@pytest.fixture
def read(folder, tmp_path):
    def read(text):
        (tmp_path / "p.csv").write_bytes(text.encode())
        return read_patients(tmp_path / "p.csv", folder)

    return read


@pytest.mark.parametrize("column", ["study", "Path", "File name"])
@pytest.mark.parametrize(
    "text, study",
    [
        *(("007", "007"), ("7", "007"), ("51.0", "51"), ("51.JPG", "51"), ("copy", "51")),
        ("JOSE\u0301.jpg", "José"),
        ("2019\\IM1", "2019/IM1"),
        ("./scans/2020/IM1.jpg", "2020/IM1"),
        ("/archive/scans/51.jpg", "51"),
        ("D:\\My export\\2020\\im1.jpg", "2020/IM1"),
        ("\\\\server\\share\\51.jpg", "51"),
    ],
)
def test_a_row_finds_its_chart(read, column, text, study):
    assert list(read(f"{column},patient\n{text},a\n").rows) == [study]


def test_a_spreadsheet_s_form_reads_as_the_clean_one(read):
    clean = read("study,patient,date,age\n007,p1,2019-03-27,34\n")
    saved = read("\ufeffCohort;;\r\n\r\nAGE;Patient ID;Study;Date;\r\n34; p1 ;7;27/3/2019;\r\n;;;;")
    assert saved.rows["007"].cells == clean.rows["007"].cells


def test_rows_of_other_files_are_named_and_take_no_chart(read, tmp_path):
    (tmp_path / "007.jpg").touch()
    patients = read(
        "path,patient\nD:\\old\\51.jpg,a\nD:\\scans\\51.jpg,b\n2021/IM1.jpg,c\nbad.jpg,d\n"
        f"{tmp_path / '007.jpg'},e\nother/n1.jpg,f\n"
    )
    assert {study: row.patient for study, row in patients.rows.items()} == {"51": "b"}
    named = patients.omissions[0].names
    assert [name.split()[1] for name in named] == ["2", "4", "5", "6", "7"]
    assert named[1] == "line 4 (2021/IM1.jpg)"


def test_a_repeat_s_fuller_row_counts_and_a_contradiction_is_named(read):
    assert read("study,patient\n51,\ncopy,b\n").rows["51"].patient == "b"
    patients = read("study,patient\ncopy,b\n51,a\n")
    assert patients.rows["51"].patient == "a" and patients.omissions[1].names == ["line 2 (51)"]


def test_one_patient_has_many_spellings_and_an_unknown_one_has_none(read):
    rows = read("study,patient\nn0,Ab 1\nn1,AB  1\nn2,12\nn3,12.0\nn4,N/A\n").rows
    assert [row.patient for row in rows.values()] == ["ab 1", "ab 1", "12", "12", ""]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("study,patient\nIM1,a", "line 2: it may be 2019/IM1 or 2020/IM1"),
        ("study,path\n51,007.jpg", "line 2: its study and its path"),
        ("study,patient\n51,a\n51.jpg,b", "lines 2 and 3 are both about 51"),
        ("study,patient\n51,1.23457E+11", "line 2.*rounded"),
        ("study,patient\n51,012\n007,12", "line 3.*may be '012' of line 2"),
        ("study,patient\nnobody,a", "no row names a study"),
        ("study,patient\n", "no row below"),
        ("name,patient\n51,a", "no line names the columns study or path"),
    ],
)
def test_an_ambiguous_table_is_refused(read, text, cause):
    with pytest.raises(OpgError, match=f"p.csv.*{cause}"):
        read(text)


@pytest.fixture
def groups(read):
    def groups(by, values):
        lines = (f"n{number};{value}\n" for number, value in enumerate(values))
        patients = read(f"study;{by.split(':')[0]}\n" + "".join(lines))
        found = group_rows(patients, list(patients.rows.values()), [Grouping.parse(by)])
        return [(label.split("=")[1], len(members)) for label, members in found.items()]

    return groups


@pytest.mark.parametrize(
    "by, values, expected",
    [
        ("Sex", ["m", "F", "f", "F", ""], [("F", 3), ("m", 1), ("unknown", 1)]),
        ("age", [100, 20, "29,9", "NA"], [("20 to 29", 2), ("100 to 109", 1), ("unknown", 1)]),
        ("age:35:65", [34, 35, 64.5, 65], [("under 35", 1), ("35 to 64", 2), ("65 and over", 1)]),
        ("age", ["young", "old"], [("old", 1), ("young", 1)]),
        ("clinic", [10, 2, "2.0"], [("2", 2), ("10", 1)]),
        ("clinic:each", range(24), [(str(number), 1) for number in range(24)]),
        (
            "bmi",
            [18.5 + number for number in range(24)],
            [
                *(("under 24.5", 6), ("24.5 to under 30.5", 6)),
                *(("30.5 to under 36.5", 6), ("36.5 and over", 6)),
            ],
        ),
    ],
)
def test_a_column_makes_the_usual_groups(groups, by, values, expected):
    assert groups(by, values) == expected


def test_what_fits_no_band_is_refused(groups):
    with pytest.raises(OpgError, match=r"line 4: age is '90\+'"):
        groups("age", [30, 40, "90+"])
    with pytest.raises(OpgError, match="line 2: income is '1,234'"):
        groups("income:1000", ["1,234"])
    with pytest.raises(UsageError, match="cut points"):
        groups("age:old", [30])
