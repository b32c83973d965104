import datetime

import pytest

from opg.errors import OpgError
from opg.summary.dates import read_dates


def read(*texts):
    return [str(date) for date in read_dates("p.csv", dict(enumerate(texts, 2))).values()]


@pytest.mark.parametrize(
    "text",
    [
        *("2019-03-07", "2019/3/7", "20190307", "2019-03-07T23:30:00+01:00", "2019-03-07 9:05"),
        *("07.03.2019", "7. 3. 2019", "7.3.19", "7 March 2019", "7-Mar-19", "Mar 7, 2019"),
        *("Thursday, March 7th, 2019 3:15 PM", "2019.03.07."),
    ],
)
def test_a_date_is_read_in_any_clear_spelling(text):
    assert read(text, "", "N/A") == ["2019-03-07"]


def test_another_date_of_the_column_shows_the_order():
    assert read("03/04/2019", "25/04/2019", "2020-01-02") == [
        *("2019-04-03", "2019-04-25", "2020-01-02")
    ]
    assert read("3/4/19", "4/25/19") == ["2019-03-04", "2019-04-25"]
    assert read("5/5/2019") == ["2019-05-05"]


def test_a_year_of_two_digits_is_in_the_past():
    year = datetime.date.today().year + 1
    assert read(f"7-Mar-{year % 100}") == [f"{year - 100}-03-07"]


@pytest.mark.parametrize(
    "texts, cause",
    [
        (["2019-01-01", "03/04/2019"], "line 3.*ambiguous .2019-03-04 or 2019-04-03"),
        (["13/04/19"], "line 2.*ambiguous"),
        (["25/04/2019", "04/25/2019"], "line 3.*another order"),
        (["2019-02-30"], "line 2.*not a date"),
        (["43531"], "line 2.*not a date"),
        (["March 2019"], "line 2.*not a date"),
    ],
)
def test_a_date_is_never_guessed(texts, cause):
    with pytest.raises(OpgError, match=f"p.csv, {cause}"):
        read(*texts)
