import type { Database } from '../../../api/src/db/database.ts';
import { replicaCaughtUp, replicaPaused } from '../faults/replica.ts';
import { type Step, text, toneOf } from '../report.ts';
import { excerpt, type Lesson } from './classroom.ts';

const [OLD_NAME, NEW_NAME] = ['Quillon Mug', 'Quillon Tankard'];

export const replicaLag: Lesson = async ({ stack, newProduct }) => {
  const id = await newProduct(OLD_NAME);
  const nameOn = async (database: Database): Promise<string> =>
    (await database.one<{ name: string }>({ text: 'SELECT name FROM products WHERE id = $1', values: [id] })).name;

  async function search(headers?: Record<string, string>): Promise<{ name?: string; source: string }> {
    const reply = await stack.gateway.send('GET', '/search?q=quillon&limit=100', undefined, headers);
    const name = reply.json<{ items: { id: number; name: string }[] }>().items.find((item) => item.id === id)?.name;
    return { name, source: String(reply.headers['server-timing']).split(';')[0] as string };
  }

  await replicaCaughtUp(stack);
  const resume = await replicaPaused.start(stack);
  const lsn = String(
    (await stack.gateway.send('PATCH', `/products/${id}`, { name: NEW_NAME })).headers['shelflife-lsn'],
  );
  const token = { 'shelflife-lsn': lsn };
  const [primary, replica, withoutToken, withToken] = [
    await nameOn(stack.primary),
    await nameOn(stack.replica),
    await search(),
    await search(token),
  ];
  await resume();
  await replicaCaughtUp(stack);
  const [caughtUp, afterwards] = [await nameOn(stack.replica), await search(token)];

  const shows = (actor: string, name: string | undefined, how: string): Step => ({
    actor,
    text: `${how} "${name}"`,
    tone: toneOf(name === NEW_NAME),
  });
  const ok =
    replica === OLD_NAME && [primary, withToken.name, caughtUp, afterwards.name].every((name) => name === NEW_NAME);
  return {
    ok,
    data: { primary, replica, caughtUp, withoutToken, withToken, afterwards },
    blocks: [
      {
        kind: 'timeline',
        title: 'The failure: the replica is a moment behind',
        steps: [
          { actor: 'replica', text: 'pauses replay, which stretches that moment' },
          { actor: 'writer', text: `renames "${OLD_NAME}" to "${NEW_NAME}"` },
          shows('primary', primary, 'has'),
          shows('replica', replica, 'has'),
          shows('search', withoutToken.name, `goes to the ${withoutToken.source} and finds`),
        ],
      },
      {
        kind: 'timeline',
        title: 'The fix: read your writes by log position',
        steps: [
          { actor: 'writer', text: `was given the token ${lsn}, and sends it with the search` },
          shows(
            'search',
            withToken.name,
            `goes to the ${withToken.source}, as replay has not reached the token, and finds`,
          ),
          shows('replica', caughtUp, 'resumes, catches up and has'),
          shows('search', afterwards.name, `with the same token goes to the ${afterwards.source} and finds`),
        ],
      },
      text(
        ok
          ? 'Only the writer has to leave the replica, and only until it catches up.'
          : 'The names were not as expected.',
        toneOf(ok),
      ),
      excerpt('catalog/search.ts', 'export function searcher'),
    ],
  };
};
