import { parse } from 'lossless-json';
import { Agent } from 'undici';
import type { Route, UrlOptions } from './arguments.ts';

const TIMEOUT_MS = 5000;
const MOST_BYTES = 10_000_000;

/** A request that got no answer, or not the one wanted. `status` is missing if there was none. */
export class RequestFailed extends Error {
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}

/** Text from the service, cut short and with nothing that a terminal would act on. */
export const excerpt = (text: string, length = 200): string =>
  (text.length > length ? `${text.slice(0, length)}…` : text).replace(/[\p{Cc}\p{Cf}]+/gu, ' ').trim();

/** The user's service. It is sent nothing but the two routes, and no redirect is followed. */
export class Service {
  readonly #options: UrlOptions;
  /** HTTP/2 would put every client on one connection, and so on one of the instances behind a balancer. */
  readonly #agent = new Agent({ maxResponseSize: MOST_BYTES, allowH2: false });

  constructor(options: UrlOptions) {
    this.#options = options;
  }

  async read(url: string, id: string, headers?: Record<string, string>): Promise<unknown> {
    const text = await this.#send(url, this.#options.read, id, headers);
    try {
      return parse(text);
    } catch {
      throw new RequestFailed(
        `${describe(url, this.#options.read, id)} did not answer with JSON: ${excerpt(text, 80)}`,
        200,
      );
    }
  }

  async write(url: string, id: string, body: string): Promise<void> {
    await this.#send(url, this.#options.write, id, { 'content-type': 'application/json' }, body);
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }

  async #send(url: string, route: Route, id: string, more?: Record<string, string>, body?: string): Promise<string> {
    const { origin, pathname, search } = new URL(addressOf(url, route, id));
    const headers = {
      accept: 'application/json',
      'user-agent': 'shelflife-check',
      ...more,
      ...Object.fromEntries(this.#options.header ?? []),
    };
    const request = { origin, path: pathname + search, method: route.method, headers, body };
    const [status, text] = await this.#agent
      .request({ ...request, signal: AbortSignal.timeout(TIMEOUT_MS) })
      .then(async (response) => [response.statusCode, await response.body.text()] as const)
      .catch(({ message, code }) => {
        throw new RequestFailed(`${describe(url, route, id)} got no answer: ${excerpt(message || code)}`);
      });
    if (status < 300) return text;
    throw new RequestFailed(`${describe(url, route, id)} answered ${status}: ${excerpt(text) || '(no body)'}`, status);
  }
}

const addressOf = (url: string, { path }: Route, id: string): string =>
  url + path.replaceAll('{id}', encodeURIComponent(id));
/** Without the query, which may hold a key. */
const describe = (url: string, route: Route, id: string): string =>
  `${route.method} ${addressOf(url, route, id).split('?')[0]}`;
