#!/bin/sh
# Starts Postgres as "primary" or "replica", creating its data first if there is none.
# It is the entrypoint in compose, and `shelflife up` runs it too.
#
# Both need PGDATA, PGPORT, LISTEN_ADDRESSES and REPLICATION_PASSWORD.
# The primary also needs POSTGRES_PASSWORD and API_PASSWORD; the replica, PRIMARY_HOST and PRIMARY_PORT.
set -eu
here=$(dirname "$0")
# Data is made beside its final place and then renamed, so a start that is cut short leaves nothing half made.
draft="$PGDATA.new"

quoted() { printf "'%s'" "$(printf %s "$1" | sed "s/'/''/g")"; }

create_primary() {
  initdb --pgdata="$draft" --username=postgres --encoding=UTF8 --locale=C --auth=reject >/dev/null
  postgres --single -D "$draft" -c exit_on_error=on -c log_checkpoints=off postgres >/dev/null <<SQL
ALTER ROLE postgres PASSWORD $(quoted "$POSTGRES_PASSWORD")
CREATE ROLE replicator LOGIN REPLICATION PASSWORD $(quoted "$REPLICATION_PASSWORD")
CREATE ROLE shelflife LOGIN PASSWORD $(quoted "$API_PASSWORD")
CREATE DATABASE shelflife OWNER shelflife
SQL
}

on_primary() { psql --no-psqlrc --quiet --tuples-only --no-align --dbname="$primary" --command="$1"; }

create_replica() {
  until pg_isready --quiet --dbname="$primary"; do sleep 0.1; done
  on_primary "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = 'replica'"
  pg_basebackup --dbname="$primary" --pgdata="$draft" --checkpoint=fast --create-slot --slot=replica
  touch "$draft/standby.signal"
}

role=$1
set --
if [ "$role" = replica ]; then
  export PGPASSWORD="$REPLICATION_PASSWORD"
  primary="host=$PRIMARY_HOST port=$PRIMARY_PORT user=replicator dbname=postgres connect_timeout=5"
  set -- -c primary_conninfo="$primary" -c primary_slot_name=replica
  # A replica that has fallen behind the log that the primary keeps can only be copied afresh.
  usable=$(on_primary "SELECT count(*) FROM pg_replication_slots WHERE slot_name = 'replica' AND wal_status <> 'lost'" || true)
  if [ "$usable" = 0 ]; then rm -rf "$PGDATA"; fi
fi

if [ ! -s "$PGDATA/PG_VERSION" ]; then
  rm -rf "$draft" "$PGDATA"
  "create_$role"
  mv "$draft" "$PGDATA"
fi

# A fault that the lab was showing when the whole stack died ends here.
faults='^(default_transaction_read_only|recovery_min_apply_delay) '
altered="$PGDATA/postgresql.auto.conf"
if grep -Eq "$faults" "$altered"; then
  grep -Ev "$faults" "$altered" >"$altered.new" || true
  mv "$altered.new" "$altered"
fi

exec postgres -c config_file="$here/postgresql.conf" -c hba_file="$here/pg_hba.conf" \
  -c data_directory="$PGDATA" -c listen_addresses="$LISTEN_ADDRESSES" "$@"
