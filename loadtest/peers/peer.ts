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

/** A library as its documentation sets it up, caching the page as an object, and at its fastest, caching the page's text. */
export interface Library {
  documented(setup: Setup<object>): Peer;
  tuned(setup: Setup<string>): Peer;
}
