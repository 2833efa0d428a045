// Which column or JSON field holds what. Names are compared by their letters and digits alone, so `req.url` inside an
// object, `req_url` and `Req URL` are one name.
import type { LogOptions } from '../options.ts';
import { quote } from '../quote.ts';
import { type Entry, NOT_A_REQUEST, requestLine, sizeOf } from './entry.ts';

/** Where a record has several, the earlier name wins. */
const USUAL = {
  request: 'request request_line http_request',
  url: `request_uri req.original_url original_url req.url request.url httpRequest.requestUrl ClientRequestURI url.original
    http.target http.url url uri request_path req.path url.path cs-uri-stem path endpoint resource page key cache_key`,
  query: 'args query_string url.query cs-uri-query query',
  method: `request_method req.method http.method http.request.method httpRequest.requestMethod ClientRequestMethod
    cs-method method http_verb verb`,
  status: `res.statusCode response.status_code response.status http.response.status_code http.status_code http.status
    httpRequest.status EdgeResponseStatus DownstreamStatus sc-status status_code response_code status response`,
  time: 'msec timestamp ts time_iso8601 time_local datetime EdgeStartTimestamp StartUTC start_time time created_at epoch',
  date: 'date',
  bytes: `body_bytes_sent res.headers.content-length res.contentLength response_size response_bytes httpRequest.responseSize
    http.response.body.bytes EdgeResponseBytes DownstreamContentSize bytes_sent sc-bytes bytes size size_bytes content_length`,
};

export type Field = keyof typeof USUAL;
export type Values = Partial<Record<Field, string | number>>;

const bare = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

/** A name as far as it has been spelt: a field's own, or that of an object which may hold one. */
export class Name {
  readonly role: { field: Field; rank: number } | undefined;
  readonly #roles: Map<string, Name['role']>;
  readonly #text: string;
  readonly #children = new Map<string, Name | null>();

  constructor(roles: Map<string, Name['role']>, text = '') {
    this.#roles = roles;
    this.#text = text;
    this.role = roles.get(text);
  }

  /** Null if no known name goes on this way. */
  child(part: string): Name | null {
    let child = this.#children.get(part);
    if (child === undefined) {
      const text = this.#text + bare(part);
      const known = text !== this.#text && this.#roles.keys().some((name) => name.startsWith(text));
      child = known ? new Name(this.#roles, text) : null;
      if (this.#children.size < 1000) this.#children.set(part, child);
    }
    return child;
  }
}

export class Fields {
  readonly root: Name;
  readonly #named: [Field, string][];

  constructor({ urlField, methodField, statusField, timeField, bytesField }: LogOptions) {
    const named = { url: urlField, method: methodField, status: statusField, time: timeField, bytes: bytesField };
    this.#named = Object.entries(named).filter(([, name]) => name) as [Field, string][];
    const roles = new Map<string, Name['role']>();
    for (const [field, names] of Object.entries(USUAL) as [Field, string][]) {
      if (field === 'request' ? urlField : named[field as keyof typeof named]) continue;
      for (const [rank, name] of names.split(/\s+/).entries()) roles.set(bare(name), { field, rank });
    }
    for (const [field, name] of this.#named) roles.set(bare(name), { field, rank: 0 });
    this.root = new Name(roles);
  }

  entryOf(values: Values): Entry | string {
    const { request, url = request, query, date, time = date, status } = values;
    if (url === undefined || url === '') return NOT_A_REQUEST;
    for (const [field, name] of this.#named) if (values[field] === undefined) return `has no field ${quote(name)}`;
    const [inLine, target] = requestLine(String(request ?? url)) ?? [undefined, String(url)];
    if (target === '-') return NOT_A_REQUEST;
    const code = status === undefined ? undefined : Number.parseFloat(String(status));
    if (code !== undefined && !(code >= 0 && code < 1000)) return 'has no HTTP status (--status-field names another)';
    const method = values.method?.toString().toUpperCase() ?? inLine;
    if (method !== undefined && !/^[A-Z]+$/.test(method)) return 'has no HTTP method (--method-field names another)';
    return {
      method,
      target: query && query !== '-' && !target.includes('?') ? `${target}?${query}`.replace('??', '?') : target,
      status: code,
      time: date && typeof time === 'string' && /^\d\d?:/.test(time) ? `${date} ${time}` : time,
      bytes: sizeOf(values.bytes),
    };
  }
}
