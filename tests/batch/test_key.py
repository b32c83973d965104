import concurrent.futures
import shutil

import numpy as np
import pytest

from opg.batch import worker_pool
from opg.batch.chart_folder import ChartFolder
from opg.batch.dicom_header import read_visit
from opg.batch.key import COLUMNS, Key
from opg.batch.run import FORMATS
from opg.errors import OpgError, RefusalError, UsageError
from opg.tables import read_table
from tests.batch.archives import charted, everything_in, picture, predict, put, status
from tests.reading.dicom_files import PATIENT, write_dicom
from tests.support import rows

pytestmark = pytest.mark.usefixtures("quick")

HEADER = {"PatientBirthDate": "19500613", "PatientSex": "F"}


@pytest.fixture
def key(tmp_path):
    return tmp_path / "private/key.csv"


def put_dicom(path, patient, **header):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_dicom(path, np.asarray(picture(patient)), **HEADER | header)


def by_path(key):
    return {row["path"]: row for _, row in read_table(key, ["study"])}


def test_only_the_key_holds_paths_and_patients(model, scans, out, key, log):
    scan = put_dicom(scans / "Zzyzx Quux/IM0001", "361")
    put(scans / "Zzyzx Quux/broken.png", b"\x89PNG")
    put(scans / "Zzyzx Quux/letter.pdf", b"%PDF")
    predict(model, scans, out, FORMATS, key=key)
    row = by_path(key)[str(scan)]
    assert tuple(row) == COLUMNS
    assert (row["date"], row["age"], row["sex"]) == ("1987-06-12", "36", "F")
    assert set(status(out)) == {row["study"] for row in rows(key)} and len(rows(key)) == 4
    assert set(status(out, "path").values()) == {""} and ChartFolder(out).keyed
    written = everything_in(out) + log.text.encode()
    for secret in "Zzyzx", "IM0001", str(scans), "1987-06-12", row["patient"], *PATIENT.values():
        assert secret.encode() not in written
    assert not any(value in key.read_text() for value in PATIENT.values())


def test_a_decoders_message_does_not_leak_the_path(model, scans, out, key, monkeypatch):
    def refuse(path):
        raise RefusalError(path, f"damaged ({OSError(5, 'failed', str(path))})")

    monkeypatch.setattr(worker_pool, "read_with_digests", refuse)
    predict(model, put(scans / "O'Zzyzx\u200b.png", "51"), out, key=key)
    assert b"Zzyzx" not in everything_in(out) and b"damaged" in everything_in(out)


def test_a_patient_has_one_pseudonym_in_a_key_and_another_in_the_next(model, scans, out, key):
    (scans / "a.png").unlink()
    first = put_dicom(scans / "1", "51")
    predict(model, first, out, key=key)
    other_key = key.with_name("other.csv")
    predict(model, first, out.with_name("other"), key=other_key)
    first.unlink()
    put_dicom(scans / "2", "361", StudyDate="19900101")
    put_dicom(scans / "3", "306", PatientBirthDate="19611111")  # another clinic's, with that number
    predict(model, scans, out, key=key)
    one, two, three = (by_path(key)[str(scans / name)] for name in "123")
    assert one["patient"] == two["patient"] != three["patient"]
    (other,) = rows(other_key)
    assert other["patient"] != one["patient"] and other["study"] != one["study"]


@pytest.mark.parametrize(
    "header, expected",
    [
        ({"PatientAge": "045Y"}, (True, "1987-06-12", "45", "F")),
        ({"PatientAge": "030M", "PatientSex": ""}, (True, "1987-06-12", "2", "")),
        ({"StudyDate": "", "ContentDate": "20000613"}, (True, "2000-06-13", "50", "F")),
        ({"PatientID": ""}, (True, "1987-06-12", "36", "F")),
        (
            {"PatientID": "ANONYMOUS", "PatientBirthDate": "19000101", "PatientAge": "000Y"},
            (False, "1987-06-12", "", "F"),
        ),
    ],
)
def test_what_is_read_of_a_header(tmp_path, header, expected):
    visit = read_visit(put_dicom(tmp_path / "a", "51", **header))
    assert (bool(visit.identity), visit.date, visit.age, visit.sex) == expected


def test_reruns_keep_the_pseudonyms_and_what_the_user_typed(model, scans, out, key, tmp_path):
    predict(model, scans, out, key=key)
    (study,) = charted(out)
    top = "\ufeffMy study\r\nSmoking Status;Study;Path;Patient;Date;Age;Sex;\r\n"
    typed = f'"née; 1,5";{study};{{}};P7;07.03.2019;;;unnamed\r\n'
    key.write_bytes((top + typed.format(scans / "a.png")).encode())
    shutil.copytree(tmp_path / "project", tmp_path / "copy")
    put(tmp_path / "copy/scans/b.png", "361")
    tally = predict(model, tmp_path / "copy/scans", tmp_path / "copy/charts", key=key)
    assert (tally.already_charted, tally.charted) == (1, 1) and len(by_path(key)) == 2
    assert key.read_bytes().decode().startswith(top + typed.format(tmp_path / "copy/scans/a.png"))


def test_another_patient_at_the_same_path_gets_a_row_of_their_own(model, scans, out, key):
    predict(model, put_dicom(scans / "IM0001", "51"), out, key=key)
    predict(model, put_dicom(scans / "IM0001", "361", PatientID="2", PatientSex="M"), out, key=key)
    assert [row["sex"] for row in rows(key)] == ["F", "M"] and len(charted(out)) == 2


def test_shards_share_the_key_and_are_gathered(model, scans, out, key):
    put(scans / "b.png", "361")
    for index in 0, 1:
        predict(model, scans, out, key=key, shard=(index, 2))
    before = key.read_bytes()
    assert predict(model, scans, out, key=key).gathered_from_shards == 2
    assert key.read_bytes() == before and charted(out) == {row["study"] for row in rows(key)}
    assert str(scans).encode() not in everything_in(out)


def test_writers_at_the_same_time_lose_no_row_and_agree_on_the_secret(key, out):
    def add(number):
        own = Key(key, out)
        pseudonym = own.study_pseudonym("a", "", ())
        own.update({f"s{number}": {"path": pseudonym}})

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        list(pool.map(add, range(6)))
    assert len(rows(key)) == 6 and len(by_path(key)) == 1


@pytest.mark.parametrize("shard", [None, (1, 2)])
def test_a_folder_cannot_be_half_keyed(model, scans, out, key, shard):
    predict(model, scans, out, key=key, shard=shard and (0, 2))
    with pytest.raises(OpgError, match="give their key with --key"):
        predict(model, scans, out, shard=shard)
    with pytest.raises(OpgError, match="is not the key of"):
        predict(model, scans, out, key=key.with_name("typo.csv"), shard=shard)
    predict(model, scans, out.with_name("plain"))
    with pytest.raises(OpgError, match="under their files' names"):
        predict(model, scans, out.with_name("plain"), key=key, shard=shard)


def test_the_key_must_lie_outside_the_charts(model, scans, out):
    with pytest.raises(UsageError, match="outside"):
        predict(model, scans, out, key=scans / "../charts/key.csv", shard=(0, 2))
    assert not out.exists()


def test_a_key_without_its_secret_takes_no_new_file(model, scans, out, key):
    predict(model, scans, out, key=key)
    key = key.rename(key.with_name("renamed.csv"))
    assert predict(model, scans, out, key=key).already_charted == 1
    with pytest.raises(OpgError, match=r"needs its secret, renamed\.csv\.secret"):
        predict(model, put(scans / "b.png", "361"), out, key=key)


def test_removing_a_study_removes_its_row(model, scans, out, key, opg_command):
    put(scans / "b.png", "361")
    predict(model, scans, out, key=key)
    leaving, staying = rows(key)
    opg_command("predict", "--output_dir", out, "--key", key, "--remove", leaving["study"])
    assert rows(key) == [staying] and charted(out) == {staying["study"]}
