import { Failure } from '../../failure.ts';
import { count } from '../../report.ts';
import type { Keys } from '../trace.ts';

const MAX_NAMES = 5_000_000;
const MAX_TEXT = 500e6;

export const pathIn = (target: string): string => target.split('?', 1)[0] as string;

/** /products/ and /products are one path, and the root is "". */
function nodeIn(target: string): string {
  const path = pathIn(target);
  return path.endsWith('/') ? path.slice(0, -1) : path;
}

/** Gives numbers to a log's keys and to the paths that it writes to. Nothing else in memory grows with the log. */
export class Names {
  /** For each key, the first target that it was read by. */
  readonly targets: string[] = [];
  readonly #keys = new Map<string, number>();
  readonly #sizes: number[] = [];
  readonly #paths = new Map<string, number>();
  readonly #parents: number[] = [];
  /** For each key, whether --key named it. Such an object has no query and nothing above it. */
  readonly #isObject: boolean[] = [];
  #text = 0;

  read(target: string, object: string | undefined, bytes: number): number {
    let key = this.#keys.get(object ?? target);
    if (key === undefined) {
      const name = this.#keep(object ?? target);
      key = this.targets.push(object === undefined ? name : this.#keep(target)) - 1;
      this.#keys.set(name, key);
      this.#isObject.push(object !== undefined);
      this.#sizes.push(0);
    }
    if (bytes > (this.#sizes[key] as number)) this.#sizes[key] = bytes;
    return key;
  }

  written(target: string, object: string | undefined): number {
    if (object !== undefined) return this.#path(object, -1);
    const name = nodeIn(target);
    const known = this.#paths.get(name);
    if (known !== undefined) return known;
    let above = -1;
    for (const { index } of name.matchAll(/\//g)) above = this.#path(name.slice(0, index), above);
    return this.#path(name, above);
  }

  /** A key with no size of its own, such as one that was only ever answered 304, gets the mean. */
  finish(): Keys {
    const known = this.#sizes.filter((size) => size > 0);
    const mean = Math.round(known.reduce((sum, size) => sum + size, 0) / known.length);
    const pathOf = new Int32Array(this.targets.length).fill(-1);
    for (const [name, key] of this.#paths.size > 0 ? this.#keys : [])
      pathOf[key] = this.#paths.get(this.#isObject[key] ? name : nodeIn(name)) ?? -1;
    return {
      sizes: mean ? Float64Array.from(this.#sizes, (size) => size || mean) : undefined,
      pathOf,
      parents: Int32Array.from(this.#parents),
    };
  }

  #path(name: string, parent: number): number {
    let path = this.#paths.get(name);
    if (path === undefined) {
      path = this.#parents.push(parent) - 1;
      this.#paths.set(this.#keep(name), path);
    }
    return path;
  }

  /** A copy, since a slice would keep alive the whole chunk of the file that it was cut from. */
  #keep(text: string): string {
    this.#text += text.length;
    if (this.#keys.size + this.#paths.size >= MAX_NAMES || this.#text > MAX_TEXT) {
      throw new Failure(
        `the log has more than ${count(MAX_NAMES)} keys and written paths, or ${MAX_TEXT / 1e6} MB of them. ` +
          'Pick some with --key, or use a shorter stretch.',
      );
    }
    return JSON.parse(JSON.stringify(text));
  }
}
