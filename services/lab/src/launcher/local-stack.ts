import { TUNABLES } from '../../../api/src/config.ts';
import type { Settings } from '../settings.ts';
import type { Topology } from '../topology.ts';
import { urlOf } from './addresses.ts';
import type { Child } from './child.ts';
import { addApi, addGateway, addPrometheus, type HttpServer } from './front.ts';
import { addPostgres, dataVersion } from './postgres.ts';
import { type RedisServer, startRedisNodes } from './redis.ts';
import type { Site } from './site.ts';
import { findTools, STACK_TOOLS } from './tools.ts';

export interface Processes {
  primary: Child;
  replica: Child;
  api: Child[];
  redis: RedisServer[];
}

export interface LocalStack {
  processes: Processes;
  k6: string;
  /** With the process ids of this moment. */
  topology(): Topology;
}

/** Starts everything that compose would, except Grafana and the lab. The caller stops the site, also on failure. */
export async function startLocalStack(
  site: Site,
  settings: Settings,
  env: NodeJS.ProcessEnv,
  say: (line: string) => void,
): Promise<LocalStack> {
  const version = dataVersion(site.home);
  const tools = await findTools(STACK_TOOLS, say, version);

  say(version ? 'Starting.' : `Creating the database, with ${settings.CATALOG_SIZE.toLocaleString('en-US')} products.`);
  const { primary, replica } = await addPostgres(site, tools.postgres);
  const [redis] = await Promise.all([
    startRedisNodes(site, tools['redis-server'], settings.REDIS_CLUSTER),
    primary.child.start(),
  ]);

  // Only the stack's own settings: a shell may hold PGSSLMODE, proxies or NODE_OPTIONS that are meant for other programs.
  const passedOn = [...Object.keys(TUNABLES), 'BIND_ADDRESS', 'ALLOWED_HOSTS', 'REDIS_CLUSTER'];
  const apiEnv = {
    ...Object.fromEntries(passedOn.map((name) => [name, env[name]])),
    CATALOG_SIZE: String(settings.CATALOG_SIZE),
    DATABASE_URL: primary.apiUrl,
    REPLICA_URL: replica.apiUrl,
    REDIS_URL: redis.map(({ url }) => url).join(','),
  };
  const api: HttpServer[] = [];
  for (let n = 1; n <= settings.API_INSTANCES; n++) api.push(await addApi(site, `api-${n}`, apiEnv));
  const apiUrls = api.map(({ url }) => url);
  const prometheus = addPrometheus(site, tools.prometheus, settings, apiUrls);
  await Promise.all([replica, prometheus, ...api].map(({ child }) => child.start()));

  const gateway = addGateway(site, tools.nginx, settings.BIND_ADDRESS, settings.API_PORT, apiUrls);
  await gateway.child.start();

  return {
    processes: { primary: primary.child, replica: replica.child, api: api.map(({ child }) => child), redis },
    k6: tools.k6,
    topology: () => ({
      gateway: gateway.url,
      console: urlOf(settings.BIND_ADDRESS, settings.CONSOLE_PORT),
      prometheus: prometheus.url,
      primary: primary.adminUrl,
      replica: replica.adminUrl,
      api: api.map(({ url, child }) => ({ url, pid: child.pid })),
      redis: redis.map(({ url, child }) => ({ url, pid: child.pid })),
    }),
  };
}
