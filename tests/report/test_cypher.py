import html
import re

import pandas as pd

import graphclust as gc


def test_the_reports_cypher_fetches_the_cluster(store_location, customers, tmp_path):
    with gc.open_store(store_location) as store:
        store.load(pd.read_csv(customers, nrows=200), "customers", records=True)
        run = store.cluster("customers", gc.KModes(3))
        store.cluster("customers", gc.KModes(2))
        store.report(run, tmp_path / "report.html")
        page = (tmp_path / "report.html").read_text("utf-8")
        traits, records = (
            store.query(html.unescape(re.sub("<.*?>", "", text)))
            for text in re.findall("(?s)<pre data-query.*?</pre>", page)
        )

    assert traits["values"].tolist() == [trait.words for trait in run.clusters[0].traits]
    assert records["tid"].tolist() == run.clusters[0].tids.tolist()
    assert store_location not in page
