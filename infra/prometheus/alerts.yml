# `summary` says what is wrong, and `action` what to do. The console shows both. See docs/alerts.md.
# The waits are seconds long, so that a class sees a fault's alert. Lengthen them before anyone is paged.
groups:
  - name: shelflife
    interval: 1s
    rules:
      - alert: StaleRead
        expr: sum(increase(shelflife_stale_reads_total[30s])) > 0
        labels: { severity: critical }
        annotations:
          summary: A reader was given a page older than an acknowledged write.
          action: Turn the guard on. If it was on, this is a bug, so run "shelflife check" and report its timeline.

      - alert: LeaseLost
        expr: label_replace(shelflife_lease_held, "server", "$1", "instance", "(.*)") == 0
        for: 3s
        labels: { severity: critical }
        annotations:
          summary: The API instance {{ $labels.server }} cannot tell which pages are current, so it does not use its cache.
          action: Check that the primary is up, takes writes and has connections to spare. The instance's log has the cause.

      # No sample while the traffic is too light for a share to mean much.
      - record: shelflife:hit_rate:10s
        expr: >-
          sum(rate(shelflife_page_reads_total{result="hit"}[10s])) / (sum(rate(shelflife_page_reads_total[10s])) >= 10)

      # A cold cache only rises, and passes half of its best well within the wait.
      - alert: HitRateFallen
        expr: >-
          shelflife:hit_rate:10s < max_over_time(shelflife:hit_rate:10s[1h]) / 2
          unless on () shelflife:hit_rate:10s >= max(shelflife_predicted_hit_rate) / 2
          unless on () shelflife_stage{stage="baseline"} == 1
        for: 15s
        labels: { severity: warning }
        annotations:
          summary: The hit rate is {{ $value | humanizePercentage }}, under half of its best in the last hour.
          action: Check that Redis answers and is not evicting, then the cache switches, the TTL and the rate of writes.

      - alert: ReplicaLagging
        expr: max(shelflife_replica_lag{unit="seconds"}) > 1
        for: 5s
        labels: { severity: warning }
        annotations:
          summary: The replica is {{ $value | humanizeDuration }} behind, so the primary takes the reads that need newer data.
          action: Check that replay is not paused or delayed, and that the replica is connected and has CPU and disk to spare.

      - alert: ErrorsRising
        expr: >-
          sum(rate(shelflife_problems_total{status=~"500|503"}[6s])) > 0.01 * sum(rate(shelflife_requests_total[6s]))
        for: 10s
        labels: { severity: critical }
        annotations:
          summary: Over 1% of requests get a 500 or a 503.
          action: For 503, bring back the primary or lower the load. A 500 is a bug, and the API's log has its cause.

      # The lab starts last, so an instance that is still starting is not called down.
      - alert: ServerDown
        expr: >-
          shelflife_server_up == 0
          or label_replace(up{job="api"}, "server", "API instance $1", "instance", "(.*)") == 0
          and on () max_over_time(up{job="lab"}[10s]) == 1
        for: 5s
        labels: { severity: critical }
        annotations:
          summary: The server "{{ $labels.server }}" does not answer.
          action: End the fault, or find the server in "shelflife status" or "docker compose ps", read its log and restart it.

      - alert: LabDown
        expr: up{job="lab"} == 0 and on () max(up{job="api"}) == 1
        for: 20s
        labels: { severity: warning }
        annotations:
          summary: The lab does not answer, so nothing watches Postgres, Redis, the gateway or stale reads.
          action: Read the lab's log, and restart it with "docker compose restart lab" or "shelflife up".
