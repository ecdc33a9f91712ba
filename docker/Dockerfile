# The toolkit, with its Dask extra. See docs/docker.md. Build from the repository's root:
#   docker build --file docker/Dockerfile --tag graphclust .
# BASE is any Debian image whose `python` and `pip` are those of Python 3.11 or later.
ARG BASE=python:3.11-slim-bookworm

FROM $BASE AS requirements
COPY pyproject.toml /
RUN python -c "import tomllib; project = tomllib.load(open('/pyproject.toml', 'rb'))['project']; \
print(*project['dependencies'], *project['optional-dependencies']['distributed'], sep='\n')" \
    >/requirements.txt

FROM $BASE
# The libraries have a layer of their own, so that a change to the code does not install them again.
COPY --from=requirements /requirements.txt /usr/src/
RUN pip install --no-cache-dir --requirement /usr/src/requirements.txt

COPY . /usr/src/graphclust
RUN pip install --no-cache-dir --no-deps /usr/src/graphclust \
    && useradd --create-home --uid 1000 analyst \
    && install -d --owner analyst /data \
    && install -d --mode 1777 /cache

# Compiled kernels go here, so that a volume can keep them for whichever user runs the image.
ENV NUMBA_CACHE_DIR=/cache
# A container's first process ignores SIGTERM. With this, `docker stop` acts as Ctrl-C does.
STOPSIGNAL SIGINT
USER 1000:1000
WORKDIR /data
ENTRYPOINT ["graphclust"]
CMD ["--help"]
