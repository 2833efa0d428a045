#!/usr/bin/env bash
# Starts the compose stack as an unlucky user would, and checks the start, the k6 service and the stop. It leaves it stopped.
set -euo pipefail
cd "$(dirname "$0")/.."
fail() { echo "$*" >&2; exit 1; }

# A checkout that only its owner can read, a port and a token that later shells do not know.
git ls-files -z | xargs -0 chmod go-rwx
chmod go-rwx loadtest
API_PORT=9000 ADMIN_TOKEN='a$b"c'\''d-token' CATALOG_SIZE=1000 DEMO=off docker compose up --build --wait

logs=$(docker compose logs --no-color primary replica api-1 api-2 gateway lab)
grep -q 'Console  *http://127.0.0.1:8481$' <<<"$logs" || fail 'The start does not give the URL of the console.'

containers=$(docker compose ps --quiet | sort)
docker compose run --rm -T -e RATE=20 -e DURATION_SECONDS=3 k6 run --quiet /loadtest/steady.ts
[ "$containers" = "$(docker compose ps --quiet | sort)" ] || fail 'Running k6 replaced a container.'

time docker compose stop
for container in $(docker compose ps --all --quiet api-1 api-2 gateway lab primary replica); do
  [ "$(docker inspect --format '{{.State.ExitCode}}' "$container")" = 0 ] || fail 'A container had to be killed.'
done

if grep -E 'WARNING|ERROR|FATAL|"level":[456]0' <<<"$logs"; then fail 'A healthy start logged the warnings above.'; fi
