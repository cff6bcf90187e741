"""Manifests and paths as people type them: the right value, or a message that names the cause."""

import pandas as pd
import pytest

import cpulab
from cpulab.data import inputs, walking
from cpulab_parsers import Options

TIME = "real\t0m1.500s\nuser\t0m1.250s\nsys\t0m0.000s\n"


@pytest.fixture
def listed(tmp_path):
    """List a folder with these manifests, and with a log for each of `logs`."""

    def write(*logs, encoding=None, **manifests):
        for name in logs or ["a.log", "b.log"]:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(TIME)
        for name, text in manifests.items():
            content = text if isinstance(text, bytes) else text.encode()
            (tmp_path / f"{name.rstrip('_')}.csv").write_bytes(content)
        return inputs.list_logs(tmp_path, Options(encoding=encoding))

    return write


def values(frame, *columns):
    return [
        [None if pd.isna(cell) else cell for cell in row] for row in frame[list(columns)].values
    ]


@pytest.mark.parametrize(
    ("text", "price", "currency", "period"),
    [
        ("id;price\na;0,384", 0.384, None, None),
        ('id,price\na,"0,384"', 0.384, None, None),
        ("id;price\na;0.384", 0.384, None, None),
        ("id;price\na;1,384\nb;0,38", 1.384, None, None),
        ("id;price\na;1.200\nb;950,50", 1200, None, None),
        ('id,price\na,"1,200"', 1200, None, None),
        ('id,price\na,"₹1,20,000"', 120000, "₹", None),
        ("id,price,cores\na,4,128\nb,2,64", 4, None, None),
        ("id,price\na,1.200\nb,32.77", 1.2, None, None),
        ("id,price\na,3.84E-05", 0.0000384, None, None),
        ("id,price\na,$0.38/hr", 0.38, "$", "hour"),
        ("id,price\na,$.38 per hour", 0.38, "$", "hour"),
        ("id,price\na,0.38 usd", 0.38, "USD", None),
        ("id,price\na,1200 zł\nb,900 PLN", 1200, "PLN", None),
        ("id,price\na,$5\nb,6 USD\nc,US$7\nd,8", 5, "US$", None),
        ("id;price\na;CHF 1’200.-", 1200, "CHF", None),
        ("id,price\na,12000元/month", 12000, "CNY", "month"),
        ("id,Price (USD)\na,1200", 1200, "USD", None),
        ("id,Price [€/h]\na,2", 2, "€", "hour"),
        ("id,price_usd_per_month\na,2", 2, "USD", "month"),
        ("id,Hourly price\na,2", 2, None, "hour"),
        ("id,price,Currency\na,2,eur", 2, "EUR", None),
        ("id,price,ram_gb\na,900,256\nb,1200,512", 900, None, None),
    ],
)
def test_prices(listed, text, price, currency, period):
    listing = listed(machines=text)
    assert values(listing.machines, "price", "currency", "price_per")[0] == [
        price,
        currency,
        period,
    ]
    assert not listing.notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,price\na,$5\nb,6 €", r":3: the prices mix \$ and €"),
        ("id,Price (USD)\na,5\nb,6 zł", ":3: the prices mix USD and zł"),
        ("id,price,currency\na,5,USD\nb,6,CAD", ":3: the prices mix CAD and USD"),
        ("id,price\na,5/hr\nb,600/mo", ":3: the prices mix per hour and per month"),
        ("id,price\na,12k", ":2: price is '12k': 'k' is not a currency"),
        ("id,price\na,-$5", "not a positive number"),
        ("id,price\na,5-6", "not a positive number"),
        ("id,price,note\na,1,200", ':2: price is 1 and note is 200.*"1,200"'),
        ("id,price,rack\na,$1,200,\nb,900,7", r':2: price is split at its comma.*"\$1,200"'),
        ("id,price,cores\na,1,200\nb,900,4", ":2: 1,200 reads as a price of 1, .* as 1200"),
        ("id,price\na,950 €\nb,1.200 €", ":3: 1.200 reads as a price of 1.2, .* as 1200"),
        ('id,display_name\na,"Big\nb,Rack 19"', ":2: a quote .* is not closed"),
        ("id,price,\na,1,200", ":2: price is split at its comma"),
        ('id,display_name\na,"Big\nb,Small\n', ":2: a quote .* is not closed"),
        ('id,display_name\na,"Big\nb,"Small, old"\n', ":2: a quote .* is not closed"),
        ('id,display_name\na,Big\nb,"Small', ":3: a quote .* is not closed"),
    ],
)
def test_a_doubtful_machines_csv_is_refused(listed, text, message):
    with pytest.raises(cpulab.LogError, match=message):
        listed(machines=text)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("id,price,rack\na,1,200", "split-number"),
        ("id,Cost\na,12", "no-price"),
        ("id,Price (k$)\na,12", "no-price"),
    ],
)
def test_a_price_that_may_be_misread_is_reported(listed, tmp_path, text, code):
    listed(machines=text)
    diagnostics = cpulab.load(tmp_path)["diagnostics"]
    assert values(diagnostics, "source", "code") == [["machines.csv", code]]


def test_other_headings_and_a_total_row(listed):
    listing = listed(
        machines="Machine,Price\na,1\nb,2\nTotal,3\n", logs_="File,Host\na.log,a\nb.log,b\nTotal,2"
    )
    assert values(listing.machines, "id", "price") == [["a", 1], ["b", 2]]
    assert values(listing.logs, "path", "machine") == [["a.log", "a"], ["b.log", "b"]]


def test_a_column_keeps_its_name_beside_the_one_that_it_could_stand_for(listed):
    machines = listed("total.log", machines="host,id\nh1,total\n").machines
    assert values(machines, "id", "host") == [["total", "h1"]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("-,a", ":3: this row has no path"),
        ("{folder}/a.log,a", ":3: path 'a.log' is listed twice: line 2"),
        ("sub/../a.log,b", ":3: path 'sub/../a.log' is listed twice: line 2"),
    ],
)
def test_a_doubtful_path_is_refused(listed, tmp_path, row, message):
    with pytest.raises(cpulab.LogError, match=message):
        listed(logs_="path,machine\na.log,a\n" + row.format(folder=tmp_path))


def test_a_link_renames_nothing_and_counts_nothing_twice(listed, tmp_path):
    (tmp_path / "latest").symlink_to("web1")
    (tmp_path / "a-link.log").symlink_to("db1.log")
    (tmp_path / "current").symlink_to(".archive")
    (tmp_path / "old").symlink_to(".archive")
    logs = listed("web1/x.log", "db1.log", ".archive/y.log").logs
    assert list(logs["path"]) == ["db1.log", "old/y.log", "web1/x.log"]
    assert not listed("db1.log", logs_="path,machine\nlatest/x.log,m\ndb1.log,m\nold/y.log,m").notes


def test_folders_nest_only_so_deep(listed):
    assert len(listed("d/" * walking.MAX_DEPTH + "x.log").logs) == 1
    with pytest.raises(cpulab.LogError, match="/d: has folders nested more than 100 deep"):
        listed("d/" * (walking.MAX_DEPTH + 1) + "x.log")


def test_a_folder_can_ask_to_be_passed_over(listed):
    assert list(listed("a.log", "data/.cpulabignore", "data/x.csv").logs["path"]) == ["a.log"]


def test_the_encoding_holds_for_manifests(listed):
    listing = listed(machines="id,display_name\na,Сервер 1".encode("cp1251"), encoding="cp1251")
    assert listing.machines["display_name"][0] == "Сервер 1"


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("*/a.log,m", [["after/a.log", "m"], ["before/a.log", "m"]]),
        ("before/*,", [["before/a.log", "a"], ["before/b.log.gz", "b"]]),
        ("before/**/*.log,*", [["before/a.log", "a"], ["before/x/c.log", "x"]]),
        ("db*-new.log,db*", [["db1-new.log", "db1"]]),
        ("[!b]*/?.log,m", [["after/a.log", "m"]]),
        ("*/a.log,m\nafter/a.log,own", [["before/a.log", "m"], ["after/a.log", "own"]]),
        ("odd[1].log,m\ndb1-new.log,*", [["odd[1].log", "m"], ["db1-new.log", "db1-new"]]),
    ],
)
def test_patterns(listed, rows, expected):
    files = "before/a.log before/b.log.gz before/x/c.log after/a.log db1-new.log odd[1].log"
    logs = listed(*files.split(), logs_=f"path,machine\n{rows}").logs
    assert values(logs, "path", "machine") == expected


def test_patterns_that_overlap_or_match_nothing_are_named(listed):
    with pytest.raises(cpulab.LogError, match=r":3: path 'a\.log' is listed twice: line 2"):
        listed(logs_="path,machine\n*.log,m\na*,n")
    (note,) = listed(logs_="path,machine\n*,m\n*.txt,n").notes
    assert (note["line"], note["message"]) == (3, "no file matches *.txt")


def test_the_inputs_of_a_prediction_are_typed(listed):
    listing = listed(
        machines="id;Cores;threads per core;like;L3 (MiB);clock_ghz;sng_version;sng_cpu_1\n"
        "a;32;2;7;35,75;3,1 GHz;0.20;1 764\nunbought;2x16;;;;;;\n"
    )
    columns = ["cores", "threads_per_core", "like", "l3_mib", "clock_ghz", "sng_version"]
    assert values(listing.machines, *columns, "sng_cpu_1") == [
        [32, 2, "7", 35.75, 3.1, "0.20", 1764],
        [None] * 7,
    ]
    assert [(note["line"], note["code"]) for note in listing.notes] == [(3, "unreadable-cell")]


def test_a_guessed_encoding_is_reported(listed):
    listing = listed(machines="id,display_name\na,Gerät 1".encode("cp1252"))
    assert [note["code"] for note in listing.notes] == ["doubtful-encoding"]
    assert listing.machines["display_name"][0] == "Gerät 1"


def test_a_config_in_two_spellings_is_reported(load):
    manifest = "path,machine,config\na.log,a,after\nb.log,b,After\n"
    data = load({"logs.csv": manifest}, a=TIME, b=TIME)
    assert list(data["diagnostics"][["line", "code"]].iloc[0]) == [3, "respelt-name"]
