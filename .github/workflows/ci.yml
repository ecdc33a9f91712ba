name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # The runner has Docker, so the tests start Neo4j through testcontainers.
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - name: Make sure that the tests take the container route
        run: docker info
      - run: .ci/run

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    env:
      COMPOSE_FILE: docker/compose.yaml
    steps:
      - uses: actions/checkout@v4
      - name: Make a password for this job
        run: |
          password=$(openssl rand -hex 16)
          echo "::add-mask::$password"
          echo "NEO4J_PASSWORD=$password" >> "$GITHUB_ENV"
      - name: Cluster the example into Neo4j, in one process and on Dask
        run: |
          docker compose --profile dask up --detach --wait
          docker compose run --rm graphclust cluster customers.csv --id customer --records
          docker compose run --rm graphclust cluster customers.csv --name far \
            --scheduler tcp://scheduler:8786
          docker compose run --rm graphclust query runs
