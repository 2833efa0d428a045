// The one place where the library's parts meet.
import { Barrier } from './freshness/barrier.ts';
import { Floors } from './freshness/floors.ts';
import { Lease } from './freshness/lease.ts';
import { Ledger } from './freshness/ledger.ts';
import { Poller } from './freshness/poller.ts';
import { Register } from './freshness/register.ts';
import { Replica } from './freshness/replica.ts';
import { tagger } from './freshness/tags.ts';
import { Upkeep } from './freshness/upkeep.ts';
import { type CacheParts, createKind } from './kind.ts';
import { Memory } from './memory.ts';
import { checkConnect, checkKind, redisUrls } from './options.ts';
import { inspect } from './postgres/inspect.ts';
import { Installer, withAdvice } from './postgres/installer.ts';
import { namesFor } from './postgres/names.ts';
import { Session } from './postgres/session.ts';
import { Bus } from './redis/bus.ts';
import { Lock } from './redis/lock.ts';
import { openNodes } from './redis/node.ts';
import { turnstile } from './turnstile.ts';
import type { Cache, ConnectOptions, Logger } from './types.ts';
import { syncer } from './write-path.ts';

const toStderr = (details: object, message: string): void =>
  console.warn('shelflife: %s %s', message, JSON.stringify(details));
const STDERR: Logger = { info: toStderr, warn: toStderr };

/**
 * Checks `watch` against the database, installs what is missing, and starts following changes.
 * It throws for what the caller has to put right. While a busy table or a read-only primary holds up the rest, reads
 * go to their loaders.
 */
export async function connect(options: ConnectOptions): Promise<Cache> {
  checkConnect(options);
  const { logger: log = STDERR, memoryMb = 64, maxUncachedLoads = 64 } = options;
  const names = namesFor(options);
  const session = new Session('postgres', options.postgres);
  const standby = options.replica ? new Session('replica', options.replica) : undefined;
  const inspection = await inspect(session, names, options.watch).catch(async (error) => {
    await session.close();
    throw withAdvice(error);
  });

  const prefix = `shelflife:${inspection.identity}`;
  const nodes = await openNodes(redisUrls(options.redis), options.cluster ?? false, log);
  // The first node carries the locks and the bus, so their place never depends on the ring.
  const bus = nodes[0] && new Bus(nodes[0]);
  const floors = new Floors();
  const ledger = new Ledger(floors);
  const lease = new Lease();
  const installer = new Installer(session, names, inspection.tables, inspection.installed);
  const register = new Register(session, names, installer);
  const replica = standby && new Replica(standby, names, floors, log);
  const barrier = new Barrier({ bus, prefix, floors, ledger, register, replica });
  const poller = new Poller({ session, names, floors, ledger, lease, register, barrier, replica });
  const upkeep = new Upkeep({ poller, register, installer, log });
  const lock = new Lock(nodes[0], bus, prefix, options);
  const parts: CacheParts = {
    floors,
    lease,
    poller,
    tagger: tagger(inspection),
    memory: memoryMb > 0 ? new Memory(Math.ceil(memoryMb * 2 ** 20)) : undefined,
    nodes,
    replica,
    turnstile: turnstile(maxUncachedLoads),
    events: options,
    log,
  };
  const defined = new Set<string>();
  let closing: Promise<void> | undefined;

  async function close(): Promise<void> {
    await upkeep.stop();
    bus?.close();
    await Promise.all([session.close(), standby?.close(), ...nodes.map((node) => node.close())]);
  }

  const cache: Cache = {
    define(name, kindOptions, loader) {
      checkKind(name, kindOptions, loader);
      const claim = JSON.stringify([name, String(kindOptions.version ?? 1)]);
      if (defined.has(claim)) throw new Error(`"${name}" is already defined, at this version.`);
      if (kindOptions.replica && !replica) throw new Error(`"${name}" asks for a replica, and connect was given none.`);
      const kind = createKind(parts, name, { ...kindOptions, verify: kindOptions.verify ?? options.verify }, loader);
      defined.add(claim);
      return {
        ...kind,
        close() {
          kind.close();
          defined.delete(claim);
        },
      };
    },
    sync: syncer(poller, barrier, options),
    poll: () => poller.rider(),
    lock: (name, work, lockOptions) => lock.around(name, work, lockOptions),
    status: () => ({
      leased: lease.isHeld(),
      unsureForMs: lease.lapsedForMs,
      epoch: floors.epoch,
      memoryBytes: parts.memory?.bytes ?? 0,
      redis: nodes.map((node) => node.usable),
    }),
    close: () => (closing ??= close()),
  };

  try {
    // An instance that is in the register and deaf would make every writer wait out its lease.
    await bus?.listening();
    await upkeep.start();
    return cache;
  } catch (error) {
    await cache.close();
    throw withAdvice(error);
  }
}
