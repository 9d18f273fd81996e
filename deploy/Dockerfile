# From the project's root: docker build --file deploy/Dockerfile --tag weir .
FROM debian:12-slim AS build
RUN apt-get update --quiet && apt-get install --quiet --yes --no-install-recommends ca-certificates
WORKDIR /src
COPY tools/setup.sh tools/packages.txt tools/
RUN tools/setup.sh build
COPY . .
RUN cmake --preset release -DWEIR_BUILD_TESTS=OFF && make package && mv build/release/weir_*.deb /weir.deb

# The package names the libraries that it needs.
FROM debian:12-slim
RUN --mount=from=build,source=/weir.deb,target=/tmp/weir.deb \
    apt-get update --quiet && \
    DEBIAN_FRONTEND=noninteractive \
      apt-get install --quiet --yes --no-install-recommends ca-certificates /tmp/weir.deb && \
    rm -rf /var/lib/apt/lists/* && \
    groupadd --gid 10001 weir && \
    useradd --uid 10001 --gid weir --home-dir /var/lib/weir --shell /usr/sbin/nologin weir && \
    install --directory --owner weir --group weir --mode 750 /var/lib/weir
USER 10001:10001
WORKDIR /var/lib/weir
# The API and the console; the other nodes.
EXPOSE 8470 8471
ENTRYPOINT ["weir"]
# It needs a token, and 20 s for its last checkpoint:
#   docker run --env WEIR_TOKEN --volume weir:/var/lib/weir --publish 127.0.0.1:8470:8470 \
#     --stop-timeout 40 weir
CMD ["serve", "--state", "/var/lib/weir/state", "--http", "0.0.0.0:8470"]
