// The library's public interface. docs/reuse.md is its manual.

export type Key = string | number | readonly (string | number)[];

/** For each table, the columns by which loaders pick its rows. With `columns`, only changes to those count. */
export type Watch = Record<string, readonly (string | { by: string; columns: readonly string[] })[]>;

export type ColumnValue = string | number | bigint | boolean | null | undefined;

/** Names rows that a value was made from, present or not. With no `where`, the whole table. */
export type Uses = (
  table: string,
  where?: Record<string, ColumnValue | readonly ColumnValue[]>,
  columns?: readonly string[],
) => void;

/** `server` is always the primary, unless the kind was defined with `replica`. */
export type Loader<K, V> = (key: K, uses: Uses, server: Server) => V | PromiseLike<V>;

export type Server = 'primary' | 'replica';

/** Who answered. `shared` is a load that another read had already started. */
export type Source = 'memory' | 'redis' | 'shared' | Server;

/** `confirmed`: every instance knows. `outwaited`: any that does not know has lost its lease. */
export type SyncOutcome = 'confirmed' | 'outwaited';

export type LockOutcome = 'taken' | 'skipped' | 'timeout';

/** pino fits. */
export interface Logger {
  info(details: object, message: string): void;
  warn(details: object, message: string): void;
}

export interface Events {
  onRead?(kind: string, source: Source): void;
  onSync?(outcome: SyncOutcome, waitedMs: number): void;
  onLock?(outcome: LockOutcome, waitedMs: number): void;
  /** `verify` found a hit that differs from a new load, with no change to explain it. */
  onMismatch?(kind: string, key: Key): void;
}

/** A URL, or the options of a `pg` client. Undefined is refused, and allowed here so that `process.env` fits. */
export type Postgres = string | object | undefined;

export interface InstallOptions {
  /** Keeps two services on one database apart: keys, channels, register and triggers. */
  name?: string | undefined;
  /** Where the library's tables and functions go. By default `shelflife`, or `shelflife_NAME`. */
  schema?: string | undefined;
}

export interface ConnectOptions extends InstallOptions, Events {
  /** The primary. */
  postgres: Postgres;
  watch: Watch;
  /** One server, several for a ring, or the seeds of a cluster. Without it, memory only. */
  redis?: string | readonly string[] | undefined;
  cluster?: boolean | undefined;
  /** One streaming replica, for the kinds that may load from it. */
  replica?: Postgres;
  /** The memory tier, shared by every kind. 64 by default; 0 turns it off. */
  memoryMb?: number | undefined;
  /** The share of hits that are loaded again and compared, to find a forgotten `uses`. */
  verify?: number | undefined;
  /** How many loaders run at once while nothing can be cached. 64 by default. */
  maxUncachedLoads?: number | undefined;
  /** By default, outages and mismatches go to stderr. */
  logger?: Logger | undefined;
}

/** Replaces the default encoding. What `decode` returns is given to every caller as it is, neither frozen nor copied. */
export interface Codec<V> {
  encode(value: V): Uint8Array;
  /** `bytes` is a Buffer. */
  decode(bytes: Uint8Array): V;
}

export interface KindOptions<V = unknown> {
  /** The longest that a copy lives, counted from its load. 300 by default. */
  ttlSeconds?: number | undefined;
  /** The shape of the value. Two versions never see each other's copies. */
  version?: number | string | undefined;
  verify?: number | undefined;
  /** False leaves that tier out for this kind. */
  memory?: boolean | undefined;
  redis?: boolean | undefined;
  /** The loader may be told to read the replica. A result that is too old is loaded again from the primary. */
  replica?: boolean | undefined;
  /** False makes every miss run the loader, instead of waiting for a load in flight. */
  shareLoads?: boolean | undefined;
  /** A value for which this is false is returned and not cached. */
  keep?(value: V): boolean;
  codec?: Codec<V> | undefined;
  /** The index of the Redis server for a key's JSON. By default, a ring of them all. */
  place?: ((key: string) => number) | undefined;
}

export interface Answer<V> {
  value: V;
  source: Source;
  /** Changes whenever the database may have gone back in time. */
  epoch: string;
}

/** Milliseconds that a read spent at each step. */
export type Spent = Partial<Record<'lease' | Exclude<Source, 'memory'>, number>>;

export interface Kind<K extends Key, V> {
  get(key: K): Promise<V>;
  /** In order, with one round trip to Redis. */
  getMany(keys: readonly K[]): Promise<V[]>;
  /** `get`, with who answered. It adds its times to `spent`, also when it fails. */
  read(key: K, spent?: Spent): Promise<Answer<V>>;
  /** A hit in memory, with no promise. */
  peek(key: K): Answer<V> | undefined;
  /** Whatever copy is held, with no load and no guarantee. `outdated` is true if a known change came after it. */
  unverified(key: K): Promise<(Answer<V> & { outdated: boolean }) | undefined>;
  /**
   * Brings a copy past one committed transaction without a load, if no other change has touched what it uses.
   * `patch` returns the value after the transaction, or undefined to decline. It must use no rows that the old one did not.
   */
  refresh(key: K, xid: string | number, patch: (value: V) => V | undefined): Promise<void>;
  /** Deletes the copy from Redis and from this instance's memory. Freshness never needs it. */
  drop(key: K): Promise<void>;
  /** Frees the kind's memory and its name. */
  close(): void;
}

export interface LockOptions {
  /** How long to wait for the lock. 30 s by default. */
  waitMs?: number;
  /** How long a holder that has died keeps it. 2 s by default. */
  ttlMs?: number;
  /** The database checks the write itself, so `work` goes ahead when the lock cannot be had. */
  checkedByDatabase?: boolean;
}

/** A poll that travels on the caller's connection, right behind a commit, to save `sync(xid)` a round trip. */
export interface Poll {
  statement: { name: string; text: string; values: unknown[] };
  /** Takes the statement's rows. */
  finish(rows: unknown[]): void;
}

export interface Status {
  /** Whether this instance can tell which copies are current. Without a lease, every read goes to its loader. */
  leased: boolean;
  /** How long ago it last could; 0 while it can. */
  unsureForMs: number;
  epoch: string;
  memoryBytes: number;
  /** Whether each Redis server is in use. A cluster counts as one. */
  redis: boolean[];
}

export interface Cache {
  define<K extends Key, V>(name: string, options: KindOptions<V>, loader: Loader<K, V>): Kind<K, V>;
  /**
   * Whatever committed before this call shows in every later read, on every instance. It takes half a second at most,
   * and never throws. With `xid`, from `pg_current_xact_id()`, it covers only the rows of that transaction.
   */
  sync(xid?: string | number): Promise<void>;
  poll(): Poll;
  /** Runs `work` while no other instance holds `name`. `signal` aborts if the lock is lost. */
  lock<T>(name: string | number, work: (signal: AbortSignal) => T | PromiseLike<T>, options?: LockOptions): Promise<T>;
  status(): Status;
  close(): Promise<void>;
}
