# Build from the top of the repository. BASE may be any Debian or Ubuntu image; one that already
# has the packages needs no network.
ARG BASE=debian:bookworm-slim

FROM $BASE AS build
WORKDIR /source
COPY launch/packages.sh launch/
RUN launch/packages.sh build package
COPY . .
RUN make -j"$(nproc)" deb

FROM $BASE
COPY --from=build /source/build/terapipe_*.deb /tmp/terapipe.deb
RUN if ! dpkg --install /tmp/terapipe.deb; then \
        apt-get update -qq && apt-get install -qq --no-install-recommends --fix-broken; \
    fi \
    && rm -rf /tmp/terapipe.deb /var/lib/apt/lists/* \
    && install -d -m 1777 /data /scratch \
    && terapipe --version
COPY launch/docker/job.sh /usr/local/bin/terapipe-job

# A new volume takes the mode of the directory that it covers, so any other user works as well.
USER 65532:65532
ENV TMPDIR=/scratch
WORKDIR /data
ENTRYPOINT ["terapipe"]
