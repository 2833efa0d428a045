import { type Label, type Made, pack, unpack } from './copy.ts';
import { Draft } from './draft.ts';
import type { Floors } from './freshness/floors.ts';
import type { Poller } from './freshness/poller.ts';
import type { Tagger } from './freshness/tags.ts';
import type { Load } from './read-path.ts';
import type { Codec, Key, Loader, Uses } from './types.ts';
import { within } from './within.ts';

/** A poll that takes longer than this is not worth the miss that it saves. */
const POLL_WAIT_MS = 100;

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
  poller: Poller;
  tagger: Tagger;
  ttlMs: number;
  make(label: Label, value: V): Made<V>;
}

/** Runs the user's loader, and labels its value with what it used. */
export function loading<K extends Key, V>(parts: LoadParts<K, V>): Load<K, V> {
  const { kind, loader, floors, poller, tagger, ttlMs, make } = parts;
  const passes = (label: Label): boolean => floors.passes({ ...label, passedAt: -1 });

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
    const { label } = draft;
    if (label.stamp === stamp || passes(label) || !passes({ ...label, stamp })) return make(label, value);
    // Inner copies are known to be right only through the last poll, and a peer has announced a change since then.
    await within(poller.poll(), POLL_WAIT_MS).catch(() => {});
    return make(draft.label, value);
  };
}
