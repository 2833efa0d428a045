// Times one library's own calls with no HTTP: hits on product pages as plain objects, each awaited before the next.
// Arguments: the contender, the tier, and the seconds. It prints how many values it got a second.
import { LRUCache } from 'lru-cache';
import { pino } from 'pino';
import { connect } from 'shelflife/cache';
import { pageText } from '../../api/src/catalog/page.ts';
import { catalogOptions } from '../../api/src/catalog/watch.ts';
import { readConfig } from '../../api/src/config.ts';
import { openDatabases } from '../../api/src/connections.ts';
import { LIBRARIES } from './libraries.ts';

const [KEYS, MANY, WARM_SECONDS] = [1000, 100, 0.5];
const [name, tier, seconds] = process.argv.slice(2) as [string, 'memory' | 'redis', string];
const config = readConfig(process.env);
const { primary } = openDatabases(config, pino());
const step = name === 'shelflife-many' ? MANY : 1;
let loads = 0;

async function load(id: number): Promise<object> {
  loads++;
  return JSON.parse(await pageText(primary, id));
}

async function createReader(): Promise<(id: number) => unknown> {
  const { REDIS_URL, TTL_SECONDS: ttlSeconds } = config;
  if (name === 'limit-lru-cache') {
    const bare = new LRUCache<number, object>({ max: KEYS });
    return (id) => bare.get(id) ?? load(id).then((page) => bare.set(id, page));
  }
  const peer = LIBRARIES[name]?.alone(tier, {
    redisUrl: REDIS_URL[0],
    prefix: `${name}-alone`,
    ttlSeconds,
    capacity: KEYS,
    load,
  });
  if (peer) return peer;

  const tiers = tier === 'redis' ? { redis: REDIS_URL, memoryMb: 0 } : {};
  const cache = await connect({ ...(await catalogOptions(primary)), ...tiers, postgres: config.DATABASE_URL });
  const kind = cache.define('object', { ttlSeconds }, (id: number, uses) => {
    uses('products', { id });
    return load(id);
  });
  return step === 1 ? (id) => kind.get(id) : (first) => kind.getMany(Array.from({ length: MANY }, (_, n) => first + n));
}

const read = await createReader();

/** Between passes the event loop gets a turn, as it would in a service. */
async function rate(forSeconds: number): Promise<number> {
  const began = performance.now();
  let values = 0;
  do {
    for (let id = 1; id <= KEYS; id += step) await read(id);
    values += KEYS;
    await new Promise(setImmediate);
  } while (performance.now() - began < forSeconds * 1000);
  return (values * 1000) / (performance.now() - began);
}

await rate(0);
await rate(WARM_SECONDS);
const loadsBefore = loads;
const measured = await rate(Number(seconds));
if (loads > loadsBefore) throw new Error(`${loads - loadsBefore} of the timed calls were not hits.`);
console.log(measured);
process.exit();
