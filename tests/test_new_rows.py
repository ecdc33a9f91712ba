"""`predict` reads a later file rightly or refuses it, and says what has really changed."""

import numpy as np
import pandas as pd
import pytest

import graphclust as gc

N = 600
STEPS = np.array(["Disagree", "Neutral", "Agree"])


def people(seed=0, n_rows=N):
    random = np.random.default_rng(seed)
    group = random.integers(2, size=n_rows)

    def leaning(chance=0.8):
        return random.random(n_rows) < np.where(group, chance, 1 - chance)

    ticks = {f"Q5_{n}": np.where(leaning() == n % 2, "Selected", None) for n in (1, 2, 3)}
    return pd.DataFrame(
        {
            "id": [f"P{n:04}" for n in range(n_rows)],
            "income": random.lognormal(7.6 + group, 0.3).round().astype(int),
            "stars": 1 + sum(leaning(0.7) for _ in range(4)),
            "opinion": STEPS[leaning().astype(int) + leaning()],
            "owner": np.where(leaning(), "Yes", "No"),
            "newsletter": np.where(leaning(), "x", None),
            "pets": np.where(leaning(), "cat; dog", np.where(leaning(), "dog", "fish; cat")),
            "region": random.choice(["north", "south", "east"], n_rows),
            **ticks,
            "weight": np.where(group, 1.6, 0.4),
        }
    )


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with gc.open_store(tmp_path_factory.mktemp("store") / "store.db") as workspace:
        workspace.load(people(), "people", id="id")
        yield workspace


@pytest.fixture(scope="module", params=[gc.Segments(2, dependence="none"), gc.KModes(2)], ids=repr)
def run(store, request):
    return store.cluster("people", request.param)


def ticks_as(yes, no):
    names = ["Q5_1", "Q5_2", "Q5_3", "newsletter"]
    return lambda f: f.assign(**{n: np.where(f[n].notna(), yes, no) for n in names})


def each(column, change):
    return lambda frame: frame.assign(**{column: frame[column].map(change)})


def codebook(*rows):
    return pd.DataFrame(rows, columns=["column", "value", "read_as", "times"])


CERTAIN = {
    "ticks in German": ticks_as("Ja", "Nein"),
    "ticks as numbers": ticks_as(1, 0),
    "yes and no in French": each("owner", {"Yes": "Oui", "No": "Non"}),
    "yes and no as booleans": each("owner", "Yes".__eq__),
    "thousands with a point": each("income", lambda n: f"{n:,}".replace(",", ".")),
    "names as a database has them": lambda f: f.rename(columns={"Q5_1": "q5-1", "pets": "PETS_"}),
    "another separator": each("pets", lambda text: text.replace("; ", "|")),
}


@pytest.mark.parametrize("change", CERTAIN)
@pytest.mark.parametrize("n_rows", [N, 3])
def test_what_is_certain_is_read_rightly(store, run, change, n_rows):
    found = store.label_rows(run, CERTAIN[change](people().head(n_rows)), scores=True)
    assert found.equals(store.label_rows(run, people().head(n_rows), scores=True))


@pytest.mark.parametrize(
    ("column", "code"), [("income", -99), ("income", 999_999), ("stars", -1), ("stars", 9)]
)
def test_a_new_code_for_no_answer_is_missing(store, run, column, code):
    frame, is_coded = people(), np.arange(N) % 4 == 0
    coded, blank = (frame.assign(**{column: frame[column].mask(is_coded, x)}) for x in (code, None))
    assert store.label_rows(run, coded, scores=True).equals(
        store.label_rows(run, blank, scores=True)
    )


OTHER = {
    "cents": (each("income", lambda n: 100 * n), "'income' has numbers about 100 times larger"),
    "a year's": (each("income", lambda n: 12 * n), "12 times larger"),
    "thousands": (each("income", lambda n: n / 1000), "1,000 times smaller"),
    "bands": (each("income", lambda n: "low" if n < 3000 else "high"), "that are no numbers"),
    "codes": (each("opinion", STEPS.tolist().index), "100% of cells that the run has not seen"),
    "one renamed": (each("opinion", lambda x: x.replace("Neutral", "Neither")), "has lost some"),
    "a longer scale": (each("stars", lambda n: 2 * n), "'stars' has .* not seen"),
    "other ticks": (ticks_as("Gewiss", "Keineswegs"), "none is a tick that the run knows"),
    "an option renamed": (each("pets", lambda x: x.replace("fish", "carp")), "'pets' has lost"),
}


@pytest.mark.parametrize("change", OTHER)
def test_a_column_that_has_become_something_else_is_refused(store, run, change, tmp_path):
    changed, words = OTHER[change]
    with pytest.raises(gc.InputError, match=f"{words}.*codebook=.*ignore=.*accept="):
        store.label_rows(run, changed(people()), output=tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()
    assert len(store.predict(run, changed(people()), accept="*")) == N


def test_a_codebook_maps_columns_values_and_units(store, run, tmp_path):
    frame = people()
    for change in ("cents", "one renamed", "an option renamed"):
        frame = OTHER[change][0](frame)
    frame = frame.rename(columns={"income": "cents"}).replace({"Q5_1": {"Selected": "Gewiss"}})
    mapping = codebook(
        ("cents", None, "income", "1/100"),
        ("opinion", "Neither", "neutral", None),
        ("pets", "carp", "fish", None),
        ("Q5_1", "Gewiss", "Selected", None),
    )
    found = store.label_rows(run, frame, scores=True, codebook=mapping, output=tmp_path / "o.csv")
    assert found.equals(store.label_rows(run, people(), scores=True))
    written = pd.read_csv(tmp_path / "o.csv")
    assert written[["cents", "opinion"]].equals(frame[["cents", "opinion"]])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"codebook": codebook(("opinion", "Neither", "Netural", None))}, "Did you mean 'Neutral'"),
        ({"codebook": codebook(("incme", None, None, 2))}, "Did you mean 'income'"),
        ({"codebook": codebook(("opinion", None, None, 2))}, "is no number"),
        ({"codebook": codebook(("income", None, None, "a lot"))}, "must be a number"),
        ({"ignore": "star"}, "Did you mean 'stars'"),
    ],
)
def test_a_remedy_that_names_nothing_is_refused(store, run, options, words):
    with pytest.raises(gc.InputError, match=words):
        store.predict(run, people(), **options)


@pytest.mark.parametrize("column", ["pets", "newsletter", "income"])
def test_a_wholly_blank_column_is_one_that_the_rows_lack(store, run, column):
    blank, without = people().assign(**{column: None}), people().drop(columns=column)
    expected = store.label_rows(run, people(), ignore=column)
    if run.algorithm == "segments":
        assert all(store.label_rows(run, each).equals(expected) for each in (blank, without))
    else:
        with pytest.raises(gc.InputError, match=f"are blank in '{column}'"):
            store.predict(run, blank)
        assert store.label_rows(run, without, ignore=column).equals(expected)


def test_rules_need_only_their_own_columns():
    frame = people()
    model = gc.Subgroups().fit(frame, frame.opinion.eq("Agree") & frame.region.eq("east"))
    assert (model.predict(frame[["region", "opinion"]]) == model.labels_).all()


def test_real_drift_is_reported_and_not_refused(store, run):
    frame = people(seed=1)
    frame = frame.assign(
        income=2 * frame.income, region=frame.region.mask(frame.index < 180, "west")
    )
    drift = {each["column"]: each for each in store.label_rows(run, frame).attrs["drift"]}
    assert drift.keys() == {"income", "region"}
    assert (drift["region"]["before"], drift["region"]["now"]) == (0, pytest.approx(0.3))
    assert not store.label_rows(run, people(seed=2)).attrs["drift"]


@pytest.mark.parametrize(
    ("options", "dropped"),
    [
        ({"where": ["region!=north", "income>=2000"]}, []),
        ({"where": "region=north", "weight": "weight"}, ["weight"]),
        ({"weight": "weight"}, []),
        ({"estimator": gc.Patterns(min_share=0.2)}, []),
        ({"estimator": gc.PROCLUS(2, 2), "use": ["income", "stars"]}, []),
        ({"outcome": "newsletter=x", "where": "owner=Yes"}, []),
    ],
)
def test_nothing_moves_in_the_runs_own_file(store, options, dropped):
    run = store.cluster("people", **options)
    changes = store.label_rows(run, people().drop(columns=dropped)).attrs
    assert [each["now"] - each["before"] for each in changes["sizes"]] == [0] * len(run.clusters)
    assert run.clusters
    assert not changes["drift"]
    assert all(each["from"] == each["to"] for each in changes["moves"])
    assert sum(each["rows"] for each in changes["moves"]) == run.n_rows


@pytest.fixture
def waves(pytestconfig, graphclust):
    """Gives the example survey with its second header row, and its columns, changed."""
    rows = pd.read_csv(
        pytestconfig.rootpath / "examples/survey.csv", dtype=str, keep_default_na=False
    )
    rows.to_csv("survey.csv", index=False)
    graphclust("cluster", "survey.csv", "--use", "Q2_*", "--where", "Q1=Yes")

    def labels(questions=(), inserted=False, options=(), status=0):
        wave = rows.copy()
        for number, question in dict(questions).items():
            wave.loc[0, number] = question
        if inserted:
            wave.insert(4, "new", ["I enjoy my commute", rows.Q2_1[1], *rows.Q2_5[:1:-1]])
            wave.columns = [
                *wave.columns[:4],
                *(f"Q2_{n}" for n in range(1, 11)),
                *wave.columns[14:],
            ]
        wave.to_csv("wave.csv", index=False)
        found = graphclust("predict", "survey", "wave.csv", "--json", *options, status=status)
        return found.err if status else [each["cluster"] for each in found]

    return rows, labels


def test_questions_are_not_matched_by_numbers_that_have_moved(waves, tmp_path):
    rows, labels = waves
    stopped = {f"Q2_{n}": f"{rows.loc[0, f'Q2_{n}']}." for n in range(1, 10)}
    assert labels(stopped, inserted=True) == labels()
    assert labels({"Q2_1": "A car means my freedom"}) == labels()
    for inserted in (False, True):
        reworded = {"Q2_1": "I could not do without driving"}
        assert "'Q2_1' was 'A car means freedom'" in labels(reworded, inserted, status=1)
        (tmp_path / "map.csv").write_text(
            f"column,read_as\nQ2_{1 + inserted},A car means freedom\n"
        )
        assert labels(reworded, inserted, ["--codebook", "map.csv"]) == labels()
