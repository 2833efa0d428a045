import { Failure } from '../../failure.ts';
import { until } from '../../until.ts';
import type { UrlOptions } from './arguments.ts';
import { defaultBody, filledBody, jsonOf, leavesOf, pathIn, valueAt } from './field.ts';
import { type Markers, markersFor } from './markers.ts';
import { excerpt, RequestFailed, type Service } from './service.ts';

/** How long copies get to show the value that was put back. */
const SETTLE_MS = 2000;
const RESTORE_MS = 10_000;

/** One of the ids that the user named, with what it held before the check. */
export class Item {
  readonly id: string;
  readonly markers: Markers;
  /** Its field's value before the check, as JSON. */
  readonly original: string;
  /** Whether a marker may have reached it. */
  touched = false;
  readonly #service: Service;
  readonly #options: UrlOptions;
  readonly #document: unknown;
  readonly #path: string[];

  /** It only reads. An old copy taken for the present value would later be written back, so all the URLs must agree. */
  static async open(service: Service, options: UrlOptions, id: string): Promise<Item> {
    const read = (url: string): Promise<unknown> =>
      service
        .read(url, id, { 'cache-control': 'no-cache' })
        .catch(({ message }) => Promise.reject(new Failure(message)));
    const items = await Promise.all(options.url.map(async (url) => new Item(service, options, id, await read(url))));
    const item = items[0] as Item;
    if (items.every(({ original }) => original === item.original)) return item;
    const values = items.map(({ original }, n) => `${excerpt(original, 40)} at ${options.url[n]}`).join(', ');
    throw new Failure(
      `The URLs already disagree about ${options.field} of ${id}: ${values}. A copy is stale, so the value to put back ` +
        'is not known. Try again when it has expired, or name other ids.',
    );
  }

  private constructor(service: Service, options: UrlOptions, id: string, document: unknown) {
    this.id = id;
    this.#service = service;
    this.#options = options;
    this.#document = document;
    this.#path = pathIn(document, options.field.trim());
    const value = this.#path.length > 0 ? valueAt(document, this.#path) : undefined;
    if (value === undefined) {
      const names = leavesOf(document).map(([name]) => name);
      throw new Failure(`Id ${id} has no field "${options.field}". Its fields are: ${excerpt(names.join(', '), 400)}`);
    }
    this.original = jsonOf(value);
    const markers = markersFor(value);
    if (!markers)
      throw new Failure(
        `${options.field} of ${id} is ${excerpt(this.original, 60)}. Name a field that holds a string, or a number of at most 15 digits.`,
      );
    this.markers = markers;
    this.#body(0); // A bad template is refused before anything is written.
  }

  async read(url: string): Promise<unknown> {
    const value = valueAt(await this.#service.read(url, this.id), this.#path);
    if (value === undefined) throw new RequestFailed(`${url} left ${this.#options.field} out of ${this.id}.`, 200);
    return value;
  }

  /** Writes go through the first URL, so that the others learn of them only as they would in real use. */
  write(mark: number, url = this.#options.url[0] as string): Promise<void> {
    this.touched ||= mark > 0;
    return this.#service.write(url, this.id, this.#body(mark));
  }

  /** Writes the value that it already has, twice, to prove that it can be put back before it is changed. */
  async rehearse(): Promise<void> {
    for (const _ of [1, 2])
      await this.write(0).catch(({ message }) => {
        throw new Failure(
          `${message}\nThat write held the value that was read. --body and --header change what is sent.`,
        );
      });
    const lost = (await this.otherChanges()).filter(({ now }) => now === undefined || now === 'null');
    if (lost.length === 0) return;
    throw new Failure(
      `The write emptied other fields of ${this.id}, so it needs a --body that holds them. Put these back:\n` +
        lost.map(({ name, was }) => `  ${excerpt(name)}: ${excerpt(was, Infinity)}`).join('\n'),
    );
  }

  /** Tries each URL in turn until one takes the old value, and rejects if none does. */
  async restore(): Promise<void> {
    const { url } = this.#options;
    let tries = 0;
    await until('the write', () => this.write(0, url[tries++ % url.length]).then(() => true), RESTORE_MS);
  }

  /** The URLs that do not show the old value, even after a moment. */
  async stillMarkedAt(): Promise<string[]> {
    const shown = (url: string): Promise<boolean> =>
      until(url, async () => this.markers.markOf(await this.read(url)) === 0, SETTLE_MS).catch(() => false);
    const restored = await Promise.all(this.#options.url.map(shown));
    return this.#options.url.filter((_, n) => !restored[n]);
  }

  /** The other fields that differ from what was first read, such as a version. None, if it cannot be read. */
  async otherChanges(): Promise<{ name: string; was: string; now?: string }[]> {
    const document = await this.#service.read(this.#options.url[0] as string, this.id).catch(() => this.#document);
    const now = new Map(leavesOf(document));
    return leavesOf(this.#document)
      .filter(([name, was]) => name !== this.#path.join('.') && now.get(name) !== was)
      .map(([name, was]) => ({ name, was, now: now.get(name) }));
  }

  #body(mark: number): string {
    const { body, write } = this.#options;
    const value = this.markers.valueOf(mark);
    return body ? filledBody(body, this.id, value) : defaultBody(write.method, this.#document, this.#path, value);
  }
}
