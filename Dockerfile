FROM node:24-bookworm-slim AS build
WORKDIR /src
COPY . .
RUN npm ci --no-audit --no-fund && npm pack --ignore-scripts --pack-destination /tmp

FROM node:24-bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates git openssh-client procps \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /tmp/saltern-*.tgz /tmp/
RUN npm install -g --no-audit --no-fund /tmp/saltern-*.tgz && rm /tmp/saltern-*.tgz && saltern link /usr/local/bin
EXPOSE 4507 4508
CMD ["salt-master"]
