# From the project's root: docker build -f deploy/Dockerfile -t tagtide .
FROM python:3.13-slim AS build
COPY . /src
RUN python -m venv /opt/tagtide && /opt/tagtide/bin/pip install --no-cache-dir /src


FROM python:3.13-slim
COPY --from=build /opt/tagtide /opt/tagtide
RUN useradd --uid 10001 --create-home tagtide \
    && install -d -o tagtide -g tagtide /var/cache/tagtide

# numba keys its cache on the CPU's model. Generic code is found again on any machine.
ENV PATH=/opt/tagtide/bin:$PATH \
    NUMBA_CPU_NAME=generic \
    TAGTIDE_CACHE_DIR=/var/cache/tagtide

USER 10001:10001
WORKDIR /home/tagtide
# The demo trains, tags and retrains, so it compiles all that the default chain needs.
RUN tagtide demo

HEALTHCHECK --interval=10s --start-period=1m \
    CMD ["python", "-I", "-m", "tagtide.monitoring.probe"]
ENTRYPOINT ["tagtide"]
CMD ["run"]
