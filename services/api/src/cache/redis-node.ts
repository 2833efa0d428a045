import type { RedisClient } from '../redis/connect.ts';
import { defineScript, type Script } from '../redis/script.ts';

// KEYS: the page, and the claim to load it. A page's value is "VERSION LOADED_AT\nBODY".

/** ARGV: floor, oldest usable LOADED_AT, claim's life in ms. Replies with the value, or 1 (yours to load) or 0 (taken). */
const GET_OR_CLAIM = `
  local value = redis.call('GET', KEYS[1])
  local version, loadedAt = string.match(value or '', '^(%d+) (%d+)\\n')
  if version and tonumber(version) >= tonumber(ARGV[1]) and tonumber(loadedAt) > tonumber(ARGV[2]) then return value end
  if ARGV[3] == '0' or redis.call('SET', KEYS[2], '', 'NX', 'PX', ARGV[3]) then return 1 end
  return 0`;

/** ARGV: version, value, life in ms. A late fill never replaces a newer copy. */
const PUT = `
  local held = string.match(redis.call('GETRANGE', KEYS[1], 0, 20), '^%d+')
  if not held or tonumber(held) <= tonumber(ARGV[1]) then redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3]) end
  return redis.call('DEL', KEYS[2])`;

/** One Redis server, or a whole Redis Cluster, that holds pages. */
export interface RedisNode {
  client: RedisClient;
  getOrClaim: Script<Buffer | 0 | 1>;
  put: Script<number>;
}

export function redisNode(client: RedisClient): RedisNode {
  return {
    client,
    getOrClaim: defineScript(client, 'getOrClaimPage', 2, GET_OR_CLAIM),
    put: defineScript(client, 'putPage', 2, PUT),
  };
}
