# pglab with every local stack, for job.yaml. Build it with `make matrix-image`.
ARG BASE=debian:12-slim
FROM $BASE

WORKDIR /src
COPY scripts scripts
RUN apt-get update && apt-get install -y --no-install-recommends make ca-certificates \
    && cd scripts/packages && ../install-packages build.txt lab.txt faults.txt routes.txt stack-*.txt

COPY . .
RUN make && install build/pglab /usr/local/bin/pglab && make clean

# doctor fails here, since a build has no namespaces. What counts is that it fetched Patroni.
RUN pglab doctor --install; ls /root/.cache/pglab/patroni-*/bin/patroni

WORKDIR /
ENTRYPOINT ["pglab"]
