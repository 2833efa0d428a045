FROM grafana/k6:1.2.3 AS k6

FROM node:24.19.0-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# The checkout's file modes come along with COPY, and the image runs as a user that does not own them.
RUN npm run build && mkdir -p dist/cache && npm prune --omit=dev --ignore-scripts --no-audit --no-fund && chmod -R a+rX .

FROM node:24.19.0-bookworm-slim AS api
WORKDIR /app
ENV NODE_ENV=production
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist/cache dist/cache
COPY --from=build /app/dist/services/api dist/services/api
USER node
# Without these flags, V8 lets garbage add half again to an instance's memory.
CMD ["node", "--max-semi-space-size=16", "--heap-growing-percent=60", "dist/services/api/src/main.js"]

FROM node:24.19.0-bookworm-slim AS lab
WORKDIR /app
ENV NODE_ENV=production
COPY --from=k6 /usr/bin/k6 /usr/bin/k6
COPY --from=build /app ./
RUN ln -s /app/bin/shelflife.js /usr/local/bin/shelflife && chmod a+x bin/shelflife.js
USER node
CMD ["node", "dist/services/lab/src/server/main.js"]
