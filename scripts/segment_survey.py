"""Segment a survey: print the segments, and write a report and the labelled answers.

python scripts/segment_survey.py examples/customers.csv
"""

import sys

import graphclust as gc


def main(path: str) -> None:
    with gc.open_store() as store:
        survey = store.load(path)
        run = store.cluster(survey.name, gc.Segments())
        store.report(run, f"{survey.name}-segments.html")
        store.export(run, f"{survey.name}-segments.csv")

    for segment in run.clusters:
        print(f"Segment {segment.number}: {segment.support:,} of {survey.rows:,} rows")
        for trait in segment.traits:
            print(f"  {trait.share:4.0%} vs {trait.overall:4.0%}  {trait.attribute}: {trait.words}")
    print(run.remark)


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
