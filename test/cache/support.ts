import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { after } from 'node:test';
import { execa } from 'execa';
import pg from 'pg';
import { connect } from '../../cache/index.ts';
import { gate } from '../../services/lab/src/gate.ts';
import { addPostgres } from '../../services/lab/src/launcher/postgres.ts';
import { addRedis } from '../../services/lab/src/launcher/redis.ts';
import { Site } from '../../services/lab/src/launcher/site.ts';
import { findTools } from '../../services/lab/src/launcher/tools.ts';
import { until } from '../../services/lab/src/until.ts';
import { startProxy } from '../support/proxy.ts';

export { gate, until };

export const schemaSql = (users) => `
  CREATE SCHEMA app;
  CREATE TABLE app.users (id integer PRIMARY KEY, name text NOT NULL, visits integer NOT NULL DEFAULT 0);
  CREATE TABLE app.projects (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), org_id integer, name text NOT NULL);
  CREATE TABLE app.tasks (id serial PRIMARY KEY, project_id uuid REFERENCES app.projects, title text NOT NULL);
  CREATE TABLE app.plans (name text PRIMARY KEY, seats integer NOT NULL);
  INSERT INTO app.users SELECT n, 'User ' || n FROM generate_series(1, ${users}) n`;

export const WATCH = {
  'app.users': ['id', { by: 'id', columns: ['name'] }],
  'app.projects': ['id', 'org_id'],
  'app.tasks': ['project_id'],
  'app.plans': [],
};

/** For `describe`. Tests have a database each and mostly wait for leases, so several run at once. */
export const TOGETHER = { concurrency: 6 };

export const range = (count, from = 1) => Array.from({ length: count }, (_, n) => from + n);
export const times = (count, work) => Promise.all(range(count, 0).map(work));
export const sourceOf = async (kind, key) => (await kind.read(key)).source;

export function withParts(url, parts) {
  return Object.assign(new URL(url), parts).href;
}

/** A real Postgres and Redis for one file. */
export async function startServers({ redisNodes = 1, settings = {} } = {}) {
  const tools = await findTools(['postgres', 'redis-server'], console.error);
  const site = new Site(mkdtempSync(join(tmpdir(), 'shelflife-test-')));
  const postgres = await addPostgres(site, tools.postgres);
  const { adminUrl, apiUrl, child } = postgres.primary;
  // If a wrong option ever gets past its check, pg's defaults lead here and nowhere else.
  Object.assign(process.env, { PGHOST: '127.0.0.1', PGPORT: new URL(apiUrl).port });
  const redis = await times(redisNodes, (n) => addRedis(site, tools['redis-server'], `redis-${n}`));
  const admin = poolFor(withParts(adminUrl, { pathname: 'postgres' }));
  after(async () => {
    await admin.end();
    await child.stop('SIGQUIT');
    await site.stop();
    rmSync(site.home, { recursive: true });
  });
  await Promise.all([child, ...redis.map((node) => node.child)].map((each) => each.start()));
  for (const [name, value] of Object.entries({ fsync: 'off', ...settings }))
    await admin.query(`ALTER SYSTEM SET ${name} = ${value}`);
  if (Object.keys(settings).length > 0) await child.stop().then(() => child.start());
  await admin.query('SELECT pg_reload_conf()');
  // By default a role's new tables go to the schema of its own name, which the library is about to create.
  await admin.query('ALTER ROLE shelflife SET search_path = public, app');
  await execa(...psql(apiUrl), { input: schemaSql(200) });
  let made = 0;

  function psql(url) {
    return [join(dirname(tools.postgres), 'psql'), ['--no-psqlrc', '--set=ON_ERROR_STOP=1', `--dbname=${url}`]];
  }

  /** A database for one test, with an ordinary schema whose owner is no superuser. */
  async function database(t, { template = 'shelflife', encoding = 'UTF8', watch = WATCH } = {}) {
    const name = `test_${++made}`;
    await admin.query(`CREATE DATABASE ${name} TEMPLATE ${template} ENCODING ${encoding} OWNER shelflife`);
    const [url, superUrl] = [apiUrl, adminUrl].map((each) => withParts(each, { pathname: name }));
    const [pool, superPool] = [poolFor(url), poolFor(superUrl)];
    const cleanUps = [() => Promise.all([pool.end(), superPool.end()])];
    const later = (cleanUp) => void cleanUps.push(cleanUp);
    const close = async () => {
      while (cleanUps.length > 0) await cleanUps.pop()();
    };
    t.after(close);
    const sql = rowsFrom(pool);

    /** It records what it logs in `logged`, and how each sync ended in `outcomes`. */
    async function instance(more = {}) {
      const [logged, outcomes] = [[], []];
      const record = (details, message) => logged.push({ ...details, message });
      const logger = { info: record, warn: record };
      const onSync = (outcome) => outcomes.push(outcome);
      const cache = await connect({ postgres: url, redis: redis[0].url, watch, logger, onSync, ...more });
      later(cache.close);
      return Object.assign(cache, { logged, outcomes });
    }

    async function proxy(target) {
      const started = await startProxy(target);
      cleanUps.unshift(started.close);
      return started;
    }

    return {
      name,
      url,
      superUrl,
      sql,
      superSql: rowsFrom(superPool),
      instance,
      proxy,
      later,
      close,

      /** An instance whose `link` to Postgres can be broken. */
      async distant(more = {}) {
        const link = await proxy(url);
        const cache = await instance({ postgres: link.url, ...more });
        /** Keeps its next poll's reply from it, so that it can learn of a write only from the writer. */
        async function holdPoll() {
          const held = link.holdReplyTo('_poll');
          later(held.open);
          await held.reached;
          return held.open;
        }
        return Object.assign(cache, { link, holdPoll });
      },

      /** Like `sql`, on one connection, where a transaction can stay open. */
      async session(as = url) {
        const client = new pg.Client(as).on('error', () => {});
        await client.connect();
        later(() => client.end());
        return Object.assign(rowsFrom(client), { client });
      },

      /** A kind for one row of app.users. It counts `loads`, and `holdNextLoad` stops one after its query. */
      users(cache, options = {}) {
        const gates = [];
        const kind = cache.define('user', options, async (id, uses) => {
          const held = gates.shift();
          kind.loads++;
          uses('app.users', { id });
          const [user = null] = await sql('SELECT * FROM app.users WHERE id = $1', id);
          await held?.pass();
          return user;
        });
        return Object.assign(kind, { loads: 0, holdNextLoad: () => gates[gates.push(gate()) - 1] });
      },
    };
  }

  /** A role that can log in and has no grants. The function gives its URL for a database. */
  async function role(name) {
    await admin.query(`CREATE ROLE ${name} LOGIN PASSWORD '${name}'`);
    return (db) => withParts(db.url, { username: name, password: name });
  }

  return { postgres, redis, admin: rowsFrom(admin), database, role, psql, programs: dirname(tools.postgres) };
}

/** Waits until the instances know each other, and a sync no longer has to wait out a start. */
export async function settled(...caches) {
  for (const cache of caches) {
    await until('a prompt sync', () => cache.sync().then(() => cache.outcomes.splice(0).at(-1) === 'confirmed'));
  }
  return caches;
}

function poolFor(connectionString) {
  return new pg.Pool({ connectionString, max: 6 }).on('error', () => {});
}

/** The rows of the last statement. */
function rowsFrom(client) {
  return async (text, ...values) => [await client.query(text, values)].flat().at(-1).rows;
}
