# `docker compose up`, then open http://127.0.0.1:8481. Settings are in docs/settings.md; none is required.
# The passwords below guard services that publish no port.
# Configs are built into the images, since a container's user may be unable to read the checkout. After editing one, add --build.
name: shelflife

x-service: &service
  restart: unless-stopped
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: "2" }

x-build: &build
  context: .
  dockerfile: infra/Dockerfile

# Docker hands every container the proxies in ~/.docker/config.json. Calls within the stack must not use them.
x-no-proxy: &no-proxy
  NO_PROXY: &own-hosts localhost,127.0.0.1,gateway,api-1,api-2,lab,prometheus
  no_proxy: *own-hosts

# The name of a stopped container goes to the outside DNS. Offline, that lookup holds one of Node's threads, and its exit.
x-node: &node
  <<: *service
  dns_opt: ["timeout:1", "attempts:1"]
  dns_search: .

x-probe: &probe
  interval: 2s
  timeout: 5s
  retries: 5
  start_period: 10m # Covers generating a large catalogue. A service counts as healthy as soon as it answers.

x-postgres: &postgres
  <<: *service
  build: { <<: *build, target: postgres }
  user: postgres
  entrypoint: [sh, /infra/postgres/start.sh]
  shm_size: 256mb
  stop_grace_period: 30s
  environment:
    PGPORT: "5432"
    LISTEN_ADDRESSES: "*"
    POSTGRES_PASSWORD: postgres-in-compose
    API_PASSWORD: api-in-compose
    REPLICATION_PASSWORD: replicator-in-compose
    PRIMARY_HOST: primary
    PRIMARY_PORT: "5432"
  healthcheck:
    <<: *probe
    # The file is read first, because Postgres logs a FATAL for each connection that comes too soon.
    test: [CMD-SHELL, 'grep -qs ^ready "$$PGDATA/postmaster.pid" && pg_isready --quiet --host 127.0.0.1']

x-redis: &redis
  <<: *service
  build: { <<: *build, target: redis }
  attach: false # It warns of kernel settings that matter only if it saves. `docker compose logs` has its log.
  user: redis
  command: [redis-server, /infra/redis/redis.conf, --requirepass, redis-in-compose]
  environment:
    REDISCLI_AUTH: redis-in-compose
  healthcheck:
    <<: *probe
    test: [CMD-SHELL, redis-cli ping | grep -q PONG]

x-shared-settings: &shared-settings
  <<: *no-proxy
  UV_THREADPOOL_SIZE: "16"
  HOST: 0.0.0.0
  BIND_ADDRESS: ${BIND_ADDRESS:-127.0.0.1}
  ADMIN_TOKEN: ${ADMIN_TOKEN:-}
  ALLOWED_HOSTS: gateway,api-1,api-2,lab
  LOG_LEVEL: ${LOG_LEVEL:-}
  MEMORY_CACHE_MB: ${MEMORY_CACHE_MB:-}
  REDIS_URL: >-
    redis://:redis-in-compose@redis-1:6379, redis://:redis-in-compose@redis-2:6379,
    redis://:redis-in-compose@redis-3:6379, redis://:redis-in-compose@redis-4:6379

x-api: &api
  <<: *node
  build: { <<: *build, target: api }
  environment:
    <<: *shared-settings
    DATABASE_URL: postgres://shelflife:api-in-compose@primary:5432/shelflife
    REPLICA_URL: postgres://shelflife:api-in-compose@replica:5432/shelflife
    STAGE: ${STAGE:-}
    TTL_SECONDS: ${TTL_SECONDS:-}
    CACHE_NODES: ${CACHE_NODES:-}
    CATALOG_SIZE: ${CATALOG_SIZE:-50000}
    POOL_SIZE: ${POOL_SIZE:-}
    SLOW_REQUEST_MS: ${SLOW_REQUEST_MS:-}
  # Every server that an instance talks to, so that they also stop after it.
  depends_on:
    primary: { condition: service_healthy }
    replica: { condition: service_started }
    redis-1: { condition: service_healthy }
    redis-2: { condition: service_healthy }
    redis-3: { condition: service_healthy }
    redis-4: { condition: service_healthy }
  healthcheck:
    <<: *probe
    test:
      [
        CMD,
        bash,
        -c,
        'exec 3<>/dev/tcp/127.0.0.1/8480 && printf "GET /readyz HTTP/1.0\r\n\r\n" >&3 && grep -q "200 OK" <&3',
      ]

services:
  primary:
    <<: *postgres
    command: [primary]
    cpus: ${DB_CPU_LIMIT:-0} # 0 is no limit.
    volumes:
      - primary:/var/lib/postgresql

  replica:
    <<: *postgres
    command: [replica]
    volumes:
      - replica:/var/lib/postgresql
    depends_on:
      primary: { condition: service_healthy }

  # The first node holds the pages, the locks and the bus. The others stand by for the ring.
  redis-1: *redis
  redis-2: *redis
  redis-3: *redis
  redis-4: *redis

  api-1: *api
  api-2: *api

  gateway:
    <<: *service
    build: { <<: *build, target: gateway }
    user: nginx
    command: [nginx, -p, /tmp/, -e, stderr, -c, /etc/nginx/nginx.conf]
    ports:
      - { host_ip: "${BIND_ADDRESS:-127.0.0.1}", published: "${API_PORT:-8480}", target: 8480 }
    environment:
      NGINX_ENTRYPOINT_QUIET_LOGS: "1"
    depends_on:
      api-1: { condition: service_healthy }
      api-2: { condition: service_healthy }
    healthcheck:
      <<: *probe
      test: [CMD, wget, -Y, "off", -q, -O, /dev/null, "http://127.0.0.1:8480/healthz"]

  prometheus:
    <<: *service
    build: { <<: *build, target: prometheus }
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=2d
      - --web.enable-remote-write-receiver
      - --log.level=warn
    ports:
      - 127.0.0.1:${PROMETHEUS_PORT:-8483}:9090
    volumes:
      - prometheus:/prometheus
    healthcheck:
      <<: *probe
      test: [CMD, wget, -Y, "off", -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *service
    build: { <<: *build, target: grafana }
    attach: false # It may still be starting when the lab prints the URLs.
    ports:
      - 127.0.0.1:${GRAFANA_PORT:-8482}:3000
    environment:
      <<: *no-proxy
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /dashboards/story.json
      GF_DASHBOARDS_MIN_REFRESH_INTERVAL: 1s
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_AUTO_UPDATE: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_LOG_LEVEL: warn
    volumes:
      - grafana:/var/lib/grafana
    depends_on:
      prometheus: { condition: service_healthy }
    healthcheck:
      <<: *probe
      test: [CMD, wget, -Y, "off", -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

  lab:
    <<: *node
    build: { <<: *build, target: lab }
    ports:
      - { host_ip: "${BIND_ADDRESS:-127.0.0.1}", published: "${CONSOLE_PORT:-8481}", target: 8481 }
    environment:
      <<: *shared-settings
      DEMO: ${DEMO:-}
      DB_CPU_BUDGET: ${DB_CPU_BUDGET:-}
      API_PORT: ${API_PORT:-}
      CONSOLE_PORT: ${CONSOLE_PORT:-}
      PROMETHEUS_PORT: ${PROMETHEUS_PORT:-}
      GRAFANA_PORT: ${GRAFANA_PORT:-8482}
      GATEWAY_URL: http://gateway:8480
      API_URLS: http://api-1:8480, http://api-2:8480
      PROMETHEUS_URL: http://prometheus:9090
      PRIMARY_URL: postgres://postgres:postgres-in-compose@primary:5432/shelflife
      REPLICA_URL: postgres://postgres:postgres-in-compose@replica:5432/shelflife
    volumes:
      - ./loadtest:/loadtest:ro
      - ./loadtest:/home/node/loadtest:ro
      - for-k6:/for-k6
    depends_on:
      gateway: { condition: service_healthy }
      replica: { condition: service_healthy }
      prometheus: { condition: service_healthy }
    healthcheck:
      <<: *probe
      test:
        [
          CMD,
          bash,
          -c,
          'exec 3<>/dev/tcp/127.0.0.1/8481 && printf "GET /healthz HTTP/1.0\r\n\r\n" >&3 && grep -q "200 OK" <&3',
        ]

  # Your own scripts, against the running stack: docker compose run --rm k6 run /loadtest/mine.ts
  # It has no depends_on, with which Compose would recreate the stack with the settings of this shell.
  # The lab leaves it the running stack's own settings instead.
  k6:
    image: grafana/k6:1.2.3
    profiles: [tools]
    # Root, with no right but to read your scripts whatever their mode.
    user: root
    cap_drop: [ALL]
    cap_add: [DAC_OVERRIDE]
    entrypoint:
      - sh
      - -c
      - |
        if [ "$$BASE_URL" = http://gateway:8480 ]; then
          export ADMIN_TOKEN="$${ADMIN_TOKEN:-$$(cat /for-k6/ADMIN_TOKEN 2>/dev/null)}"
          export CATALOG_SIZE="$${CATALOG_SIZE:-$$(cat /for-k6/CATALOG_SIZE 2>/dev/null)}"
          wget -Y off -q -O /dev/null "$$BASE_URL/healthz" || echo 'Shelflife does not answer. Is "docker compose up" running?' >&2
        fi
        exec k6 "$$@"
      - k6
    environment:
      <<: *no-proxy
      BASE_URL: http://gateway:8480
      K6_OUT: experimental-prometheus-rw
      K6_PROMETHEUS_RW_SERVER_URL: http://prometheus:9090/api/v1/write
      K6_PROMETHEUS_RW_PUSH_INTERVAL: 1s
      K6_PROMETHEUS_RW_STALE_MARKERS: "true"
      K6_NO_USAGE_REPORT: "true"
    volumes:
      - ./loadtest:/loadtest:ro
      - for-k6:/for-k6:ro

volumes:
  primary:
  replica:
  prometheus:
  grafana:
  for-k6:
