import type { RedisClient } from './connect.ts';

type Argument = string | number | Buffer;

/** A Lua script, called with its keys and then its arguments. Strings in the reply arrive as Buffers. */
export type Script<Reply> = (...keysThenArguments: Argument[]) => Promise<Reply>;

export function defineScript<Reply>(
  client: RedisClient,
  name: string,
  numberOfKeys: number,
  lua: string,
): Script<Reply> {
  client.defineCommand(name, { numberOfKeys, lua });
  return (Reflect.get(client, `${name}Buffer`) as Script<Reply>).bind(client);
}
