# The toolkit, with its Dask extra. Build from the repository's root:
#   docker build --file docker/Dockerfile --tag graphclust .
FROM python:3.11-slim-bookworm

COPY . /tmp/source
RUN pip install --no-cache-dir "/tmp/source[distributed]" \
    && rm -r /tmp/source \
    && useradd --create-home --uid 1000 analyst \
    && install -d --owner analyst /data \
    && install -d --mode 1777 /cache

# Compiled kernels go here, so that a volume can keep them for whichever user runs the image.
ENV NUMBA_CACHE_DIR=/cache
USER 1000:1000
WORKDIR /data
ENTRYPOINT ["graphclust"]
CMD ["--help"]
