import { connect } from '../../cache/index.ts';
import { startServers } from './servers.ts';

const SCHEMA = `
  CREATE SCHEMA app;
  CREATE TABLE app.users (id integer PRIMARY KEY, name text NOT NULL, visits integer NOT NULL DEFAULT 0);
  CREATE TABLE app.projects (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), org_id integer, name text NOT NULL);
  CREATE TABLE app.tasks (id serial PRIMARY KEY, project_id uuid REFERENCES app.projects, title text NOT NULL);
  CREATE TABLE app.plans (name text PRIMARY KEY, seats integer NOT NULL);
  INSERT INTO app.users SELECT n, 'User ' || n FROM generate_series(1, 1000) n`;

export const WATCH = {
  'app.users': ['id', { by: 'id', columns: ['name'] }],
  'app.projects': ['id', 'org_id'],
  'app.tasks': ['project_id'],
  'app.plans': [],
};

/** Real servers with an ordinary schema, owned by a role that is no superuser. */
export async function startLibraryServers(options = {}) {
  const servers = await startServers(options);
  const { env, sql } = servers;
  const owner = await servers.primary.pool.connect();
  await owner.query(`SET ROLE shelflife; ${SCHEMA}; RESET ROLE`).finally(() => owner.release());

  /** An instance, closed when the test ends. What it logs is in `logged`. */
  async function instance(more = {}) {
    const logged = [];
    const record = (details, message) => logged.push({ ...details, message });
    const logger = { info: record, warn: record };
    const cache = await connect({
      postgres: env.DATABASE_URL,
      redis: servers.redis[0].url,
      watch: WATCH,
      logger,
      ...more,
    });
    servers.later(cache.close);
    return Object.assign(cache, { logged });
  }

  /** A kind for one row of app.users. `afterQuery` can hold a load up. */
  function users(cache, options = {}, afterQuery = async (_id) => {}) {
    const kind = cache.define('user', options, async (id, uses) => {
      kind.loads++;
      uses('app.users', { id });
      const [user = null] = await sql('SELECT * FROM app.users WHERE id = $1', id);
      await afterQuery(id);
      return user;
    });
    return Object.assign(kind, { loads: 0 });
  }

  return { ...servers, instance, users };
}
