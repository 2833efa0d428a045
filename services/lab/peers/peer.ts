export interface Setup<Value> {
  redisUrl: string;
  /** Keeps this contender's keys and messages apart from the others'. */
  prefix: string;
  ttlSeconds: number;
  /** Room in a memory tier, in pages. */
  capacity: number;
  /** Reads the page from the primary, in one statement. */
  load(id: number): Promise<Value>;
}

/** An object is serialised by Fastify; a string or a Buffer is sent as it is. */
export type Page = object | string | Buffer;

export interface Peer {
  read(id: number): Page | Promise<Page>;
  invalidate(id: number): unknown;
}

/** For writing through: the library's own get and set, with no load. */
export interface Writable {
  get(id: number): Promise<unknown>;
  set(id: number, text: string): Promise<unknown>;
}

export interface Library {
  /** As its documentation sets it up, caching the page as an object. */
  documented(setup: Setup<object>): Peer;
  /** At its fastest, caching the page's text. */
  tuned(setup: Setup<string>): Peer & Writable;
  /** At its fastest with one tier alone, caching an object. Undefined if it has no such tier. */
  alone(tier: 'memory' | 'redis', setup: Setup<object>): Peer['read'] | undefined;
}
