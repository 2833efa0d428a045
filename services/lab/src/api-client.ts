import type { IncomingHttpHeaders } from 'node:http';
import type { Static } from 'typebox';
import { Agent, type Dispatcher } from 'undici';
import { Unavailable } from '../../../cache/unavailable.ts';
import type { Page } from '../../api/src/http/schemas.ts';

export type ProductPage = Static<typeof Page>;

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
  /** Parsed on demand. */
  json<T>(): T;
}

/** An answer that was not a success, in the problem's own words if it is one. */
export class ApiRefusal extends Error {
  readonly statusCode: number;

  constructor({ status, headers, json }: Reply) {
    const isProblem = headers['content-type']?.startsWith('application/problem+json');
    super(isProblem ? json<{ detail: string }>().detail : `The API answered with status ${status}.`);
    this.statusCode = status;
  }
}

const TIMEOUT_MS = 10_000;
const agent = new Agent({ headersTimeout: TIMEOUT_MS, bodyTimeout: TIMEOUT_MS, connect: { timeout: 2000 } });

/** Calls one instance, or the gateway. It rejects only when no answer comes. */
export class ApiClient {
  readonly url: string;
  readonly #headers: Record<string, string>;

  constructor(url: string, adminToken?: string) {
    this.url = url;
    this.#headers = adminToken ? { authorization: `Bearer ${adminToken}` } : {};
  }

  async send(
    method: Dispatcher.HttpMethod,
    path: string,
    body?: unknown,
    headers?: Record<string, string>,
  ): Promise<Reply> {
    try {
      const response = await agent.request({
        origin: this.url,
        method,
        path,
        headers: { ...this.#headers, ...(body !== undefined && { 'content-type': 'application/json' }), ...headers },
        body: body === undefined ? undefined : JSON.stringify(body),
      });
      const text = await response.body.text();
      return { status: response.statusCode, headers: response.headers, text, json: () => JSON.parse(text) };
    } catch (cause) {
      throw new Unavailable(`The API at ${this.url} does not answer.`, { cause });
    }
  }

  /** The JSON of a successful answer. Any other rejects with the problem's detail and status. */
  async call<T>(
    method: Dispatcher.HttpMethod,
    path: string,
    body?: unknown,
    headers?: Record<string, string>,
  ): Promise<T> {
    const reply = await this.send(method, path, body, headers);
    if (reply.status < 300) return reply.text ? reply.json() : (undefined as T);
    throw new ApiRefusal(reply);
  }

  page(id: number): Promise<ProductPage> {
    return this.call('GET', `/products/${id}`);
  }

  edit(id: number, fields: object): Promise<{ id: number; version: number }> {
    return this.call('PATCH', `/products/${id}`, fields);
  }
}

/** Who answered a page read: memory, redis, shared, replica, primary or unverified. */
export function sourceOf(reply: Reply): string {
  return /detail=(\w+)/.exec(String(reply.headers['cache-status']))?.[1] ?? 'nobody';
}
