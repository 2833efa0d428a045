// Every atomic step in Redis.
import { IDENTITY_BYTES } from '../copy.ts';
import type { RedisClient } from './client.ts';

// KEYS: a copy, and the claim to load it.

/**
 * ARGV: the first bytes of the copy that the caller has turned down, and the claim's life in ms.
 * Replies with another copy if one has come, or else 1 (yours to load) or 0 (taken).
 */
const CLAIM = `
  local held = redis.call('GETRANGE', KEYS[1], 0, ${IDENTITY_BYTES - 1})
  if held ~= '' and held ~= ARGV[1] then return redis.call('GET', KEYS[1]) end
  return redis.call('SET', KEYS[2], '', 'NX', 'PX', ARGV[2]) and 1 or 0`;

/** ARGV: the copy, and its life in ms. A late fill never replaces a copy that has a higher stamp and was loaded later. */
const PUT = `
  local held, late = redis.call('GETRANGE', KEYS[1], 0, ${IDENTITY_BYTES - 1}), false
  if #held == ${IDENTITY_BYTES} then
    local heldStamp, heldAt = struct.unpack('>dd', held)
    local stamp, loadedAt = struct.unpack('>dd', ARGV[1])
    late = heldStamp > stamp and heldAt >= loadedAt
  end
  if not late then redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2]) end
  return redis.call('DEL', KEYS[2])`;

// KEYS: a lock, and the list of tokens that wait for it. ARGV: the caller's token, and the lock's life in ms.
// The list expires together with the lock, so a crash cannot leave dead waiters in line: the living queue again.

/** Replies 0 when the caller holds the lock, or else the ms until the lock expires. */
const TAKE = `
  local lock, queue, token, ttl = KEYS[1], KEYS[2], ARGV[1], ARGV[2]
  if redis.call('SET', lock, token, 'NX', 'PX', ttl) then return 0 end
  if redis.call('GET', lock) == token then redis.call('PEXPIRE', lock, ttl) return 0 end
  if not redis.call('LPOS', queue, token) then redis.call('RPUSH', queue, token) end
  local left = math.max(redis.call('PTTL', lock), 1)
  redis.call('PEXPIRE', queue, left)
  return left`;

/** Replies 0 if the caller has lost the lock. */
const RENEW = `
  local lock, queue, token, ttl = KEYS[1], KEYS[2], ARGV[1], ARGV[2]
  if redis.call('GET', lock) ~= token then return 0 end
  redis.call('PEXPIRE', queue, ttl)
  return redis.call('PEXPIRE', lock, ttl)`;

/**
 * Compare-and-delete; with a waiter in line the lock passes straight to it, so nobody can push in.
 * A token is "channel/number", and is published on that channel to wake its owner.
 * A caller that does not hold the lock only leaves the line.
 */
const RELEASE = `
  local lock, queue, token, ttl = KEYS[1], KEYS[2], ARGV[1], ARGV[2]
  if redis.call('GET', lock) ~= token then return redis.call('LREM', queue, 0, token) end
  local heir = redis.call('LPOP', queue)
  if not heir then return redis.call('DEL', lock) end
  redis.call('SET', lock, heir, 'PX', ttl)
  redis.call('PEXPIRE', queue, ttl)
  return redis.call('PUBLISH', string.match(heir, '^[^/]+'), heir)`;

/** Called with its two keys and then its arguments. Strings in the reply arrive as Buffers. */
type Script<Reply> = (...keysThenArguments: (string | number | Buffer)[]) => Promise<Reply>;

export type Scripts = Record<'put' | 'take' | 'renew' | 'release', Script<number>> & { claim: Script<Buffer | 0 | 1> };

export function defineScripts(client: RedisClient): Scripts {
  function define<Reply>(name: string, lua: string): Script<Reply> {
    client.defineCommand(name, { numberOfKeys: 2, lua });
    return (Reflect.get(client, `${name}Buffer`) as Script<Reply>).bind(client);
  }
  return {
    claim: define('claimCopy', CLAIM),
    put: define('putCopy', PUT),
    take: define('takeLock', TAKE),
    renew: define('renewLock', RENEW),
    release: define('releaseLock', RELEASE),
  };
}
