name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - uses: mamba-org/setup-micromamba@v3
      - run: .ci/run

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: docker compose up --build --wait
      - name: Every dashboard is provisioned, and every panel has data while the demo plays
        run: node .github/check-grafana.js
      - run: docker compose exec -T lab shelflife check --faults
      - run: docker compose run --rm k6 run /loadtest/template.ts
      - run: docker compose exec -T lab shelflife example --quick
      - name: A private checkout starts cleanly, keeps its settings and stops promptly
        run: docker compose down --volumes && .github/check-compose.sh
      - if: failure()
        run: docker compose logs --tail 100
