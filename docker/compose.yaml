# Neo4j, the toolkit and, with `--profile dask`, a Dask cluster. See docs/docker.md.
name: graphclust

x-toolkit: &toolkit
  build:
    context: ..
    dockerfile: docker/Dockerfile
  user: ${DATA_OWNER:-1000:1000}
  volumes:
    # The client and every worker must see the files under the same path.
    - ${DATA_FOLDER:-../examples}:/data
    - kernels:/cache

services:
  neo4j:
    image: ${NEO4J_IMAGE:-neo4j:5.26.30-community}
    environment:
      # Not NEO4J_AUTH, which cannot hold a slash and prints a password that has one.
      FIRST_PASSWORD: ${NEO4J_PASSWORD:?choose a password of 8 characters or more}
      EXTENSION_SCRIPT: /set-password.sh
      NEO4J_server_memory_heap_max__size: 1g
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
    ports:
      - 127.0.0.1:${HTTP_PORT:-7474}:7474
      - 127.0.0.1:${BOLT_PORT:-7687}:7687
    volumes:
      - neo4j:/data
      - ./set-password.sh:/set-password.sh:ro
    healthcheck:
      test: NEO4J_PASSWORD="$${FIRST_PASSWORD}" cypher-shell --username neo4j "RETURN 1"
      interval: 10s
      timeout: 20s
      retries: 6
      start_period: 60s

  graphclust:
    <<: *toolkit
    profiles: [tools]
    environment:
      GRAPHCLUST_STORE: bolt://neo4j:7687
      NEO4J_PASSWORD: ${NEO4J_PASSWORD}
    depends_on:
      neo4j:
        condition: service_healthy

  # A scheduler runs whatever it is sent, so its port is not published at all.
  scheduler:
    <<: *toolkit
    profiles: [dask]
    entrypoint: [dask, scheduler, --no-dashboard]
    command: []

  worker:
    <<: *toolkit
    profiles: [dask]
    entrypoint: [dask, worker, "tcp://scheduler:8786", --no-dashboard]
    command: []
    deploy:
      replicas: 2
    depends_on: [scheduler]

volumes:
  kernels:
  neo4j:
