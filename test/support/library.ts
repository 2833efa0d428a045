import { connect } from '../../cache/index.ts';
import { schemaSql, WATCH } from '../cache/support.ts';
import { startServers } from './servers.ts';

export { WATCH };

/** Real servers with an ordinary schema, owned by a role that is no superuser. */
export async function startLibraryServers(options = {}) {
  const servers = await startServers(options);
  const { env, sql } = servers;
  const owner = await servers.primary.pool.connect();
  await owner.query(`SET ROLE shelflife; ${schemaSql(1000)}; RESET ROLE`).finally(() => owner.release());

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
