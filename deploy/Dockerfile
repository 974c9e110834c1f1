# From the repository's root:
#   docker build -f deploy/Dockerfile -t synod .
#   docker build -f deploy/Dockerfile -t synod-runner --target runner .

FROM node:24-bookworm-slim AS build
WORKDIR /src
COPY . .
RUN npm ci --ignore-scripts --no-audit --no-fund
RUN npm run build
# The bundle needs no node_modules, except for SQLite, which no image uses.
RUN mkdir -p package/bin \
  && cp -r --parents package.json apps/cli/dist apps/console/dist examples package \
  && ln -s ../apps/cli/dist/synod.js package/bin/synod

# The agent CLIs, at the versions that the tests drive.
FROM node:24-bookworm-slim AS agents
WORKDIR /agents
COPY tests/agents/package.json tests/agents/package-lock.json ./
RUN npm install --ignore-scripts --no-audit --no-fund \
  && npm rebuild @anthropic-ai/claude-code opencode-ai

FROM node:24-bookworm-slim AS runner
RUN apt-get update \
  && apt-get install --yes --no-install-recommends bubblewrap ca-certificates curl git git-lfs openssh-client procps ripgrep tini \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --uid 10001 --user-group --create-home --shell /bin/bash synod
COPY --from=agents /agents /opt/agents
COPY --from=build /src/package /opt/synod
ENV PATH=/opt/synod/bin:/opt/agents/node_modules/.bin:$PATH HOME=/home/synod DISABLE_AUTOUPDATER=1
USER 10001:10001
WORKDIR /home/synod
ENTRYPOINT ["tini", "--", "synod"]
CMD ["runner"]

FROM debian:bookworm-slim AS server
RUN apt-get update \
  && apt-get install --yes --no-install-recommends libstdc++6 tini \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --uid 10001 --user-group synod \
  && install --directory --owner 10001 --mode 700 /etc/synod/secrets
COPY --from=build /usr/local/bin/node /usr/local/bin/node
COPY --from=build /src/package /opt/synod
ENV PATH=/opt/synod/bin:$PATH SYNOD_HOST=0.0.0.0
USER 10001:10001
EXPOSE 7420
ENTRYPOINT ["tini", "--", "synod"]
CMD ["serve", "all"]
