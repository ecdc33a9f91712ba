"""`copy` loses nothing that was added to a run later, and refuses too many memberships."""

import gzip
import shutil

import pytest

import graphclust as gc
from graphclust.errors import LimitError, StoreError
from graphclust.stores.schema import records
from tests.stores.samples import PET_OPTIONS, assert_same_run, graph_size, pets
from tests.stores.test_format import SAMPLE
from tests.stores.test_safety import damage


@pytest.fixture(params=["to", "from"])
def stores(request, store_location, tmp_path):
    """A source with a run of two clusters, and a target with a copy of it."""
    places = [tmp_path / "other.db", store_location][:: 1 if request.param == "to" else -1]
    with gc.open_store(places[0]) as source, gc.open_store(places[1]) as target:
        source.cluster("pets", gc.CLICK(1.2), source=pets(), **PET_OPTIONS)
        source.copy_to(target)
        yield source, target


def copied(source, target, **options):
    return str(*source.copy_to(target, **options))


def names(store):
    return [each.name for each in store.run().clusters]


def test_later_names_and_stability_are_copied_in_both_directions(stores):
    source, target = stores
    source.name(None, {0: "cats", 1: "dogs"})
    source.stability(repeats=2)
    assert copied(source, target) == "2 changed names and the stability of 2 clusters of 'pets'"
    assert_same_run(target.run(), source.run())
    assert copied(source, target) == copied(target, source) == "nothing new of 'pets'"
    target.name(None, {0: "kittens", 1: ""})
    assert copied(target, source) == "2 changed names of 'pets'"
    assert names(source) == ["kittens", None]
    assert source.query("MATCH (c:Cluster) RETURN count(c.name) AS n").n[0] == 1
    assert "former" not in source.runs()


def test_an_older_copy_undoes_nothing_and_separate_changes_are_merged(stores, caplog):
    source, target = stores
    source.name(None, {0: "cats"})
    source.copy_to(target)
    target.name(None, {0: ""})
    source.name(None, {1: "dogs"})
    assert copied(source, target, replace=True) == "1 changed name of 'pets'"
    assert "keeps its own later changes" in caplog.text
    target.copy_to(source)
    assert names(source) == names(target) == [None, "dogs"]


@pytest.mark.parametrize("theirs", [{0: "felines"}, {1: "cats"}])
def test_what_both_have_changed_needs_replace(stores, theirs, caplog):
    source, target = stores
    source.name(None, {0: "cats"})
    source.load(pets(2), "more")
    before = target.name(None, theirs)
    with pytest.raises(StoreError, match=r"both stores have changed.*the name '\w+'.*replace=True"):
        source.copy_to(target)
    assert_same_run(target.run(), before)
    assert len(target.datasets()) == 1
    source.copy_to(target, replace=True)
    assert names(target) == ["cats", None]
    assert "Overwritten" in caplog.text


def test_a_runs_past_goes_with_it_to_a_third_store(tmp_path):
    first, second, third = (gc.open_store(tmp_path / f"{name}.db") for name in "abc")
    with first, second, third:
        first.name(first.cluster("pets", gc.CLICK(1.2), source=pets()), {0: "secret"})
        first.copy_to(second)
        first.name(None, {0: "cats"})
        first.copy_to(third)
        third.copy_to(second)
        assert names(second)[0] == "cats"
        assert "secret" not in str(third.query("MATCH (r:Run) RETURN r").r[0])


def test_a_name_changed_since_format_2_reaches_its_archive(tmp_path):
    path = tmp_path / "a.db"
    path.write_bytes(gzip.decompress(SAMPLE.with_name("format2.db.gz").read_bytes()))
    with gc.open_store(shutil.copy(path, tmp_path / "b.db")) as target, gc.open_store(path) as ours:
        run = ours.query("MATCH (c:Cluster) WHERE c.name IS NOT NULL RETURN c.run, c.number")
        run = ours.name(run.iloc[0, 0], {int(run.iloc[0, 1]): ""})
        ours.copy_to(target, run.dataset)
        assert target.run(run.id).clusters == run.clusters


def test_damage_on_either_side_is_never_taken_for_a_copy(stores, request):
    source, target = stores
    first, other = source.run(), source.cluster("other", gc.CLICK(1.2), source=pets(2))
    damage(request, target.location, first.id)
    with pytest.raises(StoreError, match=f"{first.id} of 'pets' is damaged"):
        source.copy_to(target)
    target.drop(first.id)
    damage(request, source.location, first.id)
    with pytest.raises(StoreError, match=f"'other' with 1 run .*\nNot copied: The run {first.id}"):
        source.copy_to(target)
    assert target.runs()["id"].tolist() == [other.id]


def test_too_many_memberships_are_refused_on_every_path(stores, monkeypatch, tmp_path):
    source, target = stores
    run, patterns = source.cluster("pets", gc.CLICK(1.2)), gc.Patterns()
    source.add_records("pets")
    source.load(pets(), "harmless")
    monkeypatch.setattr(records, "MAX_MEMBERSHIPS", sum(c.support for c in run.clusters) - 1)
    before = graph_size(source), graph_size(target)
    new = {"source": pets(9), "records": True, "output": tmp_path / "rows.csv"}
    for refused, advice in (
        (lambda: target.cluster("new", patterns, **new), "leave out records=True"),
        (lambda: source.cluster("pets", gc.CLICK(1.2)), "another name="),
        (lambda: target.add_records("pets"), f"drop {target.run().id}"),
        (lambda: source.copy_to(target), f"drop {run.id}"),
    ):
        with pytest.raises(LimitError, match=f"relationships to their clusters.*{advice}"):
            refused()
    [(_, why)] = target.compare("new", [patterns], source=pets(9), records=True).failures
    assert "records=True" in why
    assert (graph_size(source), graph_size(target)) == before
    assert not new["output"].exists()
