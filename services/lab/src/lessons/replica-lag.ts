import type { Database } from '../../../api/src/db/database.ts';
import { ApiRefusal } from '../api-client.ts';
import { type Step, toneOf } from '../report.ts';
import type { Lesson } from './classroom.ts';
import { explain } from './terms.ts';

const [OLD_NAME, NEW_NAME] = ['Quillon Mug', 'Quillon Tankard'];

export const replicaLag: Lesson = async (classroom) => {
  const { stack } = classroom;
  classroom.step('Renaming a product while the replica stands still');
  const id = await classroom.newProduct(OLD_NAME);
  const nameOn = async (database: Database): Promise<string> =>
    (await database.one<{ name: string }>({ text: 'SELECT name FROM products WHERE id = $1', values: [id] })).name;

  async function search(lsn?: string): Promise<{ name?: string; source: string }> {
    const headers = lsn ? { 'shelflife-lsn': lsn } : undefined;
    const reply = await stack.gateway.send('GET', '/search?q=quillon&limit=100', undefined, headers);
    if (reply.status >= 300) throw new ApiRefusal(reply);
    const name = reply.json<{ items: { id: number; name: string }[] }>().items.find((item) => item.id === id)?.name;
    return { name, source: String(reply.headers['server-timing']).split(';')[0] as string };
  }

  const { lsn, primary, replica, withoutToken, withToken } = await classroom.withReplicaPaused(async () => {
    const renamed = await stack.gateway.send('PATCH', `/products/${id}`, { name: NEW_NAME });
    if (renamed.status >= 300) throw new ApiRefusal(renamed);
    const lsn = String(renamed.headers['shelflife-lsn']);
    const [primary, replica] = [await nameOn(stack.primary), await nameOn(stack.replica)];
    return { lsn, primary, replica, withoutToken: await search(), withToken: await search(lsn) };
  });
  const [caughtUp, afterwards] = [await nameOn(stack.replica), await search(lsn)];

  const shows = (actor: string, name: string | undefined, how: string): Step => ({
    actor,
    text: `${how} "${name}"`,
    tone: toneOf(name === NEW_NAME),
  });
  classroom.record({ primary, replica, caughtUp, withoutToken, withToken, afterwards });
  classroom.show(
    explain('replica', 'replay'),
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
    explain('token'),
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
  );

  const ok =
    replica === OLD_NAME && [primary, withToken.name, caughtUp, afterwards.name].every((name) => name === NEW_NAME);
  const conclusion = ok
    ? 'Search reads a copy of the database that runs a moment behind. A search that says which write it must see gets the new name: only the writer has to leave that copy, and only until it catches up.'
    : `The copy of the database should have had the old name while it stood still, and had "${replica}". The writer should have found the new name, and found "${withToken.name}" and then "${afterwards.name}".`;
  return { ok, conclusion };
};
