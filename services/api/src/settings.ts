// Readers for environment variables. Their errors name the variable and never repeat its value, which may be a secret.
import { BlockList, isIP } from 'node:net';
import { type CleanedEnv, cleanEnv, type ExactValidator, makeExactValidator } from 'envalid';

export class SettingsError extends Error {}

/** A variable that is empty counts as not set, and space around a value is dropped. */
export function readSettings<Specs>(env: NodeJS.ProcessEnv, specs: Specs): CleanedEnv<Specs> {
  const given = Object.entries(env).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : []));
  return cleanEnv(Object.fromEntries(given), specs, {
    reporter: ({ errors }) => {
      const lines = Object.entries<Error | undefined>(errors).map(
        ([name, error]) => `${name} ${error?.name === 'EnvMissingError' ? 'is required' : error?.message}.`,
      );
      if (lines.length > 0) throw new SettingsError(lines.join('\n'));
    },
  });
}

export function setting<T>(expected: string, parse: (text: string) => T | undefined): ExactValidator<T> {
  return makeExactValidator<T>((text) => {
    const value = parse(String(text));
    if (value === undefined) throw new Error(`must be ${expected}`);
    return value;
  });
}

export const whole = (min: number, max: number): ExactValidator<number> =>
  setting(`a whole number from ${min} to ${max}, in plain digits`, (text) =>
    /^\d+$/.test(text) && Number(text) >= min && Number(text) <= max ? Number(text) : undefined,
  );

export const port = whole(1, 65_535);

export const catalogSize = whole(0, 5_000_000);

export const oneOf = <Choice extends string>(choices: readonly Choice[]): ExactValidator<Choice> =>
  setting(`one of ${choices.join(', ')}`, (text) => choices.find((choice) => choice === text.toLowerCase()));

export const onOff = setting('on or off', (text) => {
  if (/^(on|true|yes|1)$/i.test(text)) return true;
  return /^(off|false|no|0)$/i.test(text) ? false : undefined;
});

export const list = setting('a list with commas between its items', splitList);

export const url = (scheme: RegExp, example: string): ExactValidator<string> =>
  setting(`a URL like ${example}`, (text) => (isUrl(text, scheme) ? text : undefined));

export const urls = (scheme: RegExp, example: string): ExactValidator<[string, ...string[]]> =>
  setting(`a URL like ${example}, or several with commas between them`, (text) => {
    const [first, ...rest] = splitList(text);
    return first && [first, ...rest].every((item) => isUrl(item, scheme)) ? [first, ...rest] : undefined;
  });

export const postgresUrl = url(/^postgres(ql)?:$/, 'postgres://user:password@host:5432/database');
export const redisUrls = urls(/^rediss?:$/, 'redis://:password@host:6379');

export const address = setting('an IP address', (text) => (isIP(text) || text === 'localhost' ? text : undefined));

/** Docker publishes ports on addresses only, so not even `localhost` will do. */
export const ip = setting('an IP address, such as 127.0.0.1', (text) => (isIP(text) ? text : undefined));

export const token = setting('at least 8 printable ASCII characters with no spaces', (text) =>
  /^[!-~]{8,}$/.test(text) ? text : undefined,
);

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export function isLoopback(host: string): boolean {
  if (host === 'localhost' || host === '127.0.0.1') return true;
  return isIP(host) !== 0 && LOOPBACK.check(host, isIP(host) === 6 ? 'ipv6' : 'ipv4');
}

export function requireTokenBeyondLoopback(variable: string, host: string, adminToken: string | undefined): void {
  if (adminToken || isLoopback(host)) return;
  throw new SettingsError(`ADMIN_TOKEN is required, because ${variable}=${host} lets other machines connect.`);
}

function splitList(text: string): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

function isUrl(text: string, scheme: RegExp): boolean {
  return URL.canParse(text) && scheme.test(new URL(text).protocol);
}
