// The one place where the parts meet. A switch picks a part or an option here; it is never a branch in a path.
import type { Logger } from 'pino';
import { type Cache, ring } from 'shelflife/cache';
import { committer } from './catalog/commit.ts';
import { loadInEightQueries, loadInOneQuery, SECTIONS } from './catalog/page.ts';
import { definePages, type Pages } from './catalog/pages.ts';
import { publisher } from './catalog/publish.ts';
import { cachedSearcher, type Search, searcher } from './catalog/search.ts';
import { type Hold, WRITE_LOCK } from './catalog/turns.ts';
import { type Write, writePath } from './catalog/write-path.ts';
import type { Config } from './config.ts';
import type { Connections } from './connections.ts';
import { noReplica, optionalReplica } from './db/replica.ts';
import type { Metrics } from './metrics.ts';
import { Switchboard } from './switches/switchboard.ts';
import { STAGES, type Switches } from './switches/switches.ts';
import { modulo } from './teaching/modulo.ts';
import { textbookPages, textbookPublisher } from './teaching/textbook.ts';

/** What the routes call, as the switches in force have composed it. */
export interface Catalog {
  pages: Pages;
  write: Write;
  search: Search;
  queriesPerLoad: number;
  close(): void;
}

export interface Parts {
  /** Replaced whenever a switch changes. */
  catalog: Catalog;
  cache: Cache;
  switchboard: Switchboard;
}

export function wire(config: Config, connections: Connections, metrics: Metrics, log: Logger): Parts {
  const { primary, writer, replica, cache, shape } = connections;
  const databases = { primary, replica: replica ?? primary };
  const searchReplica = replica ? optionalReplica(replica, log) : noReplica;
  const hold: Hold = (id, work) => cache.lock(id, work, WRITE_LOCK);

  function compose(switches: Switches): Catalog {
    const on = (name: keyof Switches): boolean => switches[name] === 'on';
    const nodes = new Map(Array.from({ length: switches.cacheNodes }, (_, n) => [`node${n}`, n]));
    const options = {
      version: shape,
      ttlSeconds: switches.ttlSeconds,
      redis: on('cache'),
      memory: on('memory'),
      shareLoads: on('share'),
      place: nodes.size === 1 ? (): number => 0 : { ring, modulo }[switches.placement](nodes),
    };
    const load = on('oneQuery') ? loadInOneQuery : loadInEightQueries;
    const replicaFor = { pages: replica && on('replica'), search: replica && switches.replica !== 'off' };
    const pages = definePages(cache, databases, load, { ...options, replica: replicaFor.pages });
    const lists = on('lists')
      ? cachedSearcher(cache, databases, { ...options, replica: replicaFor.search })
      : undefined;
    const poll = on('guard') ? cache.poll : undefined;

    return {
      pages: on('guard') ? pages : textbookPages(pages),
      write: writePath({
        hold: on('lock') ? hold : undefined,
        commit: committer(writer, { withLines: on('refresh'), poll, onCommit: metrics.onCommit }),
        publish: (on('guard') ? publisher : textbookPublisher)(cache, pages),
      }),
      search: lists?.search ?? searcher(replicaFor.search ? searchReplica : noReplica, primary),
      queriesPerLoad: on('oneQuery') ? 1 : SECTIONS.length,
      close() {
        pages.close();
        lists?.close();
      },
    };
  }

  const defaults: Switches = {
    ...STAGES[config.STAGE],
    ttlSeconds: config.TTL_SECONDS,
    cacheNodes: config.CACHE_NODES,
    placement: 'ring',
  };
  const switchboard = new Switchboard(primary, defaults, (switches) => {
    log.debug({ switches }, 'switches changed');
    parts.catalog.close();
    parts.catalog = compose(switches);
  });
  const parts: Parts = { catalog: compose(defaults), cache, switchboard };
  return parts;
}
