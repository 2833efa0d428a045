import { StalenessJudge } from '../staleness/judge.ts';
import { type Named, type Read, type Violation, versionOf, type Write } from './history.ts';

/** A change made straight in SQL has this long to show. */
export const SQL_GRACE_MS = 1000;

/** Judges each read as it ends: its version, and the names of the other things on its page. It keeps no reads. */
export class Freshness {
  readonly #judge = new StalenessJudge<Write>();
  readonly #renames = new Map<number, Write>();
  readonly #deletes = new Map<number, Write[]>();

  /** Call it before the write is sent, since a read may show it before it is answered. */
  sent(write: Write): void {
    if (write.renames) this.#renames.set(write.mark, write);
    if (write.kind === 'delete') this.#deletes.set(write.id, [...(this.#deletes.get(write.id) ?? []), write]);
  }

  acknowledged(write: Write): void {
    const dueAt = write.end + (write.via === 'SQL' ? SQL_GRACE_MS : 0);
    const keys = [...(write.kind === 'rename' ? [] : [write.id]), ...(write.renames ?? [])];
    for (const key of keys) this.#judge.write(key, versionOf(write), dueAt, write);
  }

  /** `linked` is what the page must name. */
  read(read: Read, linked: Named[]): Violation | undefined {
    const { id, shown, names = {} } = read;
    const stale = this.#stale(read, id, shown?.version ?? this.#versionOfNothing(id), 'data');
    if (stale || !shown) return stale;

    for (const thing of linked) {
      const torn = (why: string): Violation => ({ kind: 'tornPages', id, why, operations: [read] });
      const mark = names[thing];
      const rename = this.#renames.get(mark as number);
      if (!Object.keys(names).some((name) => name.startsWith('category'))) return torn('Its breadcrumb is empty.');
      if (mark !== undefined && (!rename?.renames?.includes(thing) || rename.outcome === 'refused'))
        return torn(`It shows a name that ${thing} never had.`);
      if (rename?.renames?.some((other) => other in names && names[other] !== mark))
        return torn(`One transaction renamed ${rename.renames.join(' and ')}, and it shows only one of the new names.`);
      // A rename that has had no answer may be the latest of all.
      const version = rename ? (versionOf(rename) ?? Infinity) : 0;
      const stale = this.#stale(read, thing, version, `name for ${thing}`);
      if (stale) return stale;
    }
  }

  /** A 404 is newer than everything once a delete may have happened, and older than the create until then. */
  #versionOfNothing(id: number): number {
    return this.#deletes.get(id)?.some(({ outcome }) => outcome !== 'refused') ? Infinity : 0;
  }

  #stale(read: Read, key: number | Named, version: number, what: string): Violation | undefined {
    const write = this.#judge.read(key, version, read.start)?.note;
    if (!write) return undefined;
    const after = write.via === 'SQL' ? 'over a second after the commit' : 'after the write was acknowledged';
    const why = `The read began ${after}, and shows ${key === read.id ? '' : 'an '}older ${what}.`;
    return { kind: 'staleReads', id: read.id, why, operations: [write, read] };
  }
}
