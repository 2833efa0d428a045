// KEYS: the lock, and the list of tokens that wait for it. ARGV: the caller's token, and the lock's life in ms.
// The list expires together with the lock, so a crash cannot leave dead waiters in line: the living queue again.

/** Replies 0 when the caller holds the lock, or else the ms until the lock expires. */
export const TAKE = `
  local lock, queue, token, ttl = KEYS[1], KEYS[2], ARGV[1], ARGV[2]
  if redis.call('SET', lock, token, 'NX', 'PX', ttl) then return 0 end
  if redis.call('GET', lock) == token then return 0 end
  if not redis.call('LPOS', queue, token) then redis.call('RPUSH', queue, token) end
  local left = math.max(redis.call('PTTL', lock), 1)
  redis.call('PEXPIRE', queue, left)
  return left`;

/**
 * Compare-and-delete; with a waiter in line the lock passes straight to it, so nobody can push in.
 * A token is "channel/number", and is published on that channel to wake its owner.
 * A caller that does not hold the lock only leaves the line.
 */
export const RELEASE = `
  local lock, queue, token, ttl = KEYS[1], KEYS[2], ARGV[1], ARGV[2]
  if redis.call('GET', lock) ~= token then return redis.call('LREM', queue, 0, token) end
  local heir = redis.call('LPOP', queue)
  if not heir then return redis.call('DEL', lock) end
  redis.call('SET', lock, heir, 'PX', ttl)
  redis.call('PEXPIRE', queue, ttl)
  return redis.call('PUBLISH', string.match(heir, '^[^/]+'), heir)`;
