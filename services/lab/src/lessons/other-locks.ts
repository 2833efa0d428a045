// The locks that the lesson holds against the library's. Each is written to be as quick as its design allows.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';

/** Runs `work` under the lock, and resolves once Redis has answered the release. */
export type Lock = (name: string, work: () => Promise<void>) => Promise<void>;

const TTL_SECONDS = 10;

function pollingLock<Token>(
  take: (key: string) => Promise<Token | undefined>,
  release: (key: string, token: Token) => Promise<unknown>,
): Lock {
  return async (name, work) => {
    let token = await take(name);
    while (token === undefined) token = await sleep(1).then(() => take(name));
    return work().finally(() => release(name, token));
  };
}

/** The design that Discourse once used: the key holds its expiry time, and WATCH guards each change. It needs a connection to itself. */
export function transactionalLock(redis: Redis): Lock {
  const now = async (): Promise<number> => Number((await redis.time())[0]);
  const watched = (key: string): Promise<string | null> => redis.watch(key).then(() => redis.get(key));

  return pollingLock(
    async (key) => {
      const time = await now();
      if (Number(await watched(key)) >= time) return redis.unwatch().then(() => undefined);
      const expiry = time + TTL_SECONDS;
      return (await redis
        .multi()
        .set(key, expiry)
        .expire(key, TTL_SECONDS + 1)
        .exec())
        ? expiry
        : undefined;
    },
    async (key, expiry) => {
      await now();
      return Number(await watched(key)) === expiry ? redis.multi().del(key).exec() : redis.unwatch();
    },
  );
}

/** SET NX PX, asked again every millisecond. */
export function polledNxLock(redis: Redis): Lock {
  const lua = "if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end";
  redis.defineCommand('compareAndDelete', { numberOfKeys: 1, lua });
  return pollingLock(async (key) => {
    const token = randomUUID();
    return (await redis.set(key, token, 'PX', TTL_SECONDS * 1000, 'NX')) ? token : undefined;
  }, Reflect.get(redis, 'compareAndDelete').bind(redis));
}
