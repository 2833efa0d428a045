// Refuses a wrong option by name. No message repeats a value, which may hold a password.
import type { ConnectOptions, KindOptions } from './types.ts';

type Check = [expected: string, accepts: (value: unknown) => boolean];

const between = (least: number, most: number): Check => [
  `a number from ${least} to ${most}`,
  (value) => typeof value === 'number' && value >= least && value <= most,
];
const ofType = (type: string): Check => [`a ${type}`, (value) => typeof value === type];
const withMethods = (...names: string[]): Check => [
  `an object with ${names.join('() and ')}()`,
  (value) => names.every((name) => typeof Object(value)[name] === 'function'),
];
const [flag, callback, text] = [ofType('boolean'), ofType('function'), ofType('string')];
const checkedLater: Check = ['', () => true];

const isRedisUrl = (url: unknown): boolean => typeof url === 'string' && /^rediss?:\/\//.test(url) && URL.canParse(url);

const CONNECT: Record<keyof ConnectOptions, Check> = {
  postgres: checkedLater,
  replica: checkedLater,
  watch: checkedLater,
  name: text,
  schema: text,
  redis: ['a URL like redis://host:6379, or an array of them', (value) => redisUrls(value as string).every(isRedisUrl)],
  cluster: flag,
  memoryMb: between(0, 2 ** 20),
  verify: between(0, 1),
  maxUncachedLoads: between(1, 100_000),
  logger: withMethods('info', 'warn'),
  onRead: callback,
  onSync: callback,
  onLock: callback,
  onMismatch: callback,
};

const KIND: Record<keyof KindOptions, Check> = {
  ttlSeconds: between(0.001, 366 * 86_400),
  version: ['a number or a string', (value) => typeof value === 'string' || Number.isFinite(value)],
  verify: between(0, 1),
  memory: flag,
  redis: flag,
  replica: flag,
  shareLoads: flag,
  keep: callback,
  codec: withMethods('encode', 'decode'),
  place: callback,
};

/** An empty variable counts as not set. */
export function redisUrls(redis: ConnectOptions['redis']): string[] {
  return (redis ? [redis].flat() : []).map((url) => String(url).trim());
}

export function checkConnect(options: ConnectOptions): void {
  check('connect', options, CONNECT);
}

export function checkKind<V>(name: string, options: KindOptions<V>, loader: unknown): void {
  if (typeof name !== 'string' || name === '' || typeof options !== 'object' || typeof loader !== 'function')
    throw new TypeError('define takes a name, options and a loader.');
  check(`define("${name}")`, options, KIND);
}

function check(caller: string, options: object, checks: Record<string, Check>): void {
  for (const [name, value] of Object.entries(options ?? {})) {
    if (!Object.hasOwn(checks, name))
      throw new TypeError(`${caller} has no option "${name}". Its options are ${Object.keys(checks).join(', ')}.`);
    const [expected, accepts] = checks[name] as Check;
    if (value !== undefined && !accepts(value)) throw new TypeError(`${caller}: ${name} must be ${expected}.`);
  }
}
