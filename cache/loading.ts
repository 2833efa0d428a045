import { type Label, type Made, pack, unpack } from './copy.ts';
import { Draft } from './draft.ts';
import type { Floors } from './freshness/floors.ts';
import type { Tagger } from './freshness/tags.ts';
import type { Load } from './read-path.ts';
import type { Codec, Key, Loader, Uses } from './types.ts';

export const loadName = (kind: string, key: Key): string => `${kind} ${JSON.stringify(key)}`;

/** Makes a copy whose value is decoded from its own bytes, and so shares nothing with the caller's. */
export function maker<V>(codec: Codec<V>, keep: (value: V) => boolean): (label: Label, value: V) => Made<V> {
  return (label, value) => {
    const bytes = pack(label, value, codec);
    return { copy: unpack(bytes, label.epoch, codec), bytes: keep(value) ? bytes : undefined };
  };
}

export interface LoadParts<K, V> {
  kind: string;
  loader: Loader<K, V>;
  floors: Floors;
  tagger: Tagger;
  ttlMs: number;
  make(label: Label, value: V): Made<V>;
}

/** Runs the user's loader, and labels its value with what it used. */
export function loading<K extends Key, V>({ kind, loader, floors, tagger, ttlMs, make }: LoadParts<K, V>): Load<K, V> {
  return async (key, server, stamp) => {
    const draft = new Draft(loadName(kind, key), floors, stamp, ttlMs);
    const uses: Uses = (table, where, columns) => {
      if (!draft.open) throw new Error(`The loader of "${kind}" called uses() after it had returned.`);
      tagger(draft.tags, table, where, columns);
    };
    const value = await draft.run(() => loader(key, uses, server));
    // A stamp below every floor keeps such a copy from the reads that joined its load.
    if (!draft.keepable) return { copy: make({ ...draft.label, stamp: -1 }, value).copy, bytes: undefined };
    if (draft.tags.size === 0) throw new Error(`The loader of "${kind}" must call uses() for the rows that it reads.`);
    return make(draft.label, value);
  };
}
