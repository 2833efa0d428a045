// A log once it has been read: numbers in place of text, in order of time.

export interface Keys {
  /** For each key, its largest response. Undefined if the log has no sizes. */
  sizes: Float64Array | undefined;
  /** For each key, the path whose writes drop it, or -1. */
  pathOf: Int32Array;
  /** For each path, the one above it, or -1. */
  parents: Int32Array;
}

export interface Example {
  file: string;
  line: number;
  /** Made safe to show. */
  text: string;
}

/** Lines of one kind that the report has to mention. */
export interface Remark {
  kind: 'skipped' | 'ignored' | 'outOfOrder';
  /** What the first of them does, such as "is not a request". */
  reason: string;
  count: number;
  example: Example;
}

/** A field that no request had. */
export type Missing = 'time' | 'method' | 'status' | 'bytes';

export interface Trace {
  reads: number;
  writes: number;
  keys: Keys;
  /** For each key, the first target that it was read by. */
  targets: string[];
  /** From the first request to the last. Undefined if the log has no times, and no rate was given. */
  seconds: number | undefined;
  remarks: Remark[];
  missing: Missing[];
  /** Pairs of a time in microseconds and an event: a key that was read, or `~path` for a write. It can be read again. */
  blocks(): Iterable<Float64Array>;
  close(): void;
}
