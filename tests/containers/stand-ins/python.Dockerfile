# Stands in for python:3.11-slim-bookworm. The context is the machine's /etc/ssl/certs.
FROM debian-python
# pip trusts whom the machine trusts, as it must behind a company's proxy.
COPY ca-certificates.crt /etc/ssl/certs/
ENV PIP_CERT=/etc/ssl/certs/ca-certificates.crt PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python3 -m venv /opt/python
ENV PATH=/opt/python/bin:$PATH
