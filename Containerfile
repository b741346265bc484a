# topogen with the programs that it runs. `make dist` on Linux comes first.
FROM alpine:3.22 AS unpack
COPY dist/topogen-*-linux-*.tar.gz /dist/
RUN tar -xzf /dist/topogen-*-"$(uname -m)"-*.tar.gz -C /opt --strip-components=1

FROM alpine:3.22
RUN apk add --no-cache git helm kustomize openssh-client \
    && git config --system --add safe.directory '*'
COPY --from=unpack /opt/topogen /usr/local/bin/
COPY --from=unpack /opt/LICENSE /usr/share/licenses/topogen/
CMD ["topogen", "--help"]
