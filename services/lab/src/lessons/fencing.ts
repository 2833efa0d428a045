import { committer } from '../../../api/src/catalog/commit.ts';
import { type Lock, noLock, RedisLock } from '../../../api/src/lock/lock.ts';
import { gate } from '../gate.ts';
import { type Block, type Step, text, toneOf } from '../report.ts';
import { type Classroom, excerpt, type Lesson } from './classroom.ts';

const LOCK_MS = 200;

/** Takes one unit, given the stock that the buyer saw earlier. True if the sale went through. */
type Sell = (id: number, seen: number) => Promise<boolean>;

export const fencing: Lesson = async (classroom) => {
  const { stack, connections } = classroom;
  const lock = new RedisLock(connections.redis[0], connections.bus, { ttlMs: LOCK_MS });
  const commit = committer(connections.primary, false);

  const trusting: Sell = async (id, seen) => {
    await stack.primary.query({
      text: 'UPDATE stock SET available = $2 WHERE product_id = $1',
      values: [id, seen - 1],
    });
    return true;
  };
  const checked: Sell = async (id) =>
    (await commit({ kind: 'purchase', id, fields: { quantity: 1 } })).outcome === 'done';

  const unlocked = await race(classroom, 'With no lock', noLock, trusting);
  const overrun = await race(classroom, `With a ${LOCK_MS} ms lock whose holder pauses`, lock, trusting);
  const fenced = await race(classroom, 'The same pause, with the check inside the UPDATE', lock, checked);
  const ok = unlocked.sold === 2 && overrun.sold === 2 && fenced.sold === 1;
  return {
    ok,
    data: {
      units: 1,
      soldWithNoLock: unlocked.sold,
      soldWithExpiredLock: overrun.sold,
      soldWithDatabaseCheck: fenced.sold,
    },
    blocks: [
      unlocked.timeline,
      overrun.timeline,
      fenced.timeline,
      text(
        ok
          ? 'A lock that expires can order writers, but only the database can refuse one.'
          : 'The sales were not as expected.',
        toneOf(ok),
      ),
      excerpt('catalog/migrations/005.do.writes.sql', 'CREATE FUNCTION buy_product'),
    ],
  };
};

/** Two buyers want the last unit. A pauses between looking and buying until B has finished. */
async function race(
  { stack, newProduct }: Classroom,
  title: string,
  lock: Lock,
  sell: Sell,
): Promise<{ sold: number; timeline: Block }> {
  const id = await newProduct('The last lantern', 1);
  const steps: Step[] = [];
  const pause = gate();
  let sold = 0;

  function buy(actor: 'A' | 'B'): Promise<void> {
    return lock.around(id, async () => {
      if (lock !== noLock)
        steps.push({ actor, text: actor === 'A' ? 'takes the lock' : 'takes the lock once it has expired' });
      const { available } = await stack.primary.one<{ available: number }>({
        text: 'SELECT available FROM stock WHERE product_id = $1',
        values: [id],
      });
      steps.push({ actor, text: `sees ${available} in stock${actor === 'A' ? ', and pauses' : ''}` });
      if (actor === 'A') await pause.pass();
      const bought = available > 0 && (await sell(id, available));
      sold += Number(bought);
      const result = bought ? `buys it: ${sold} sold, of 1` : 'is refused by Postgres: sold out';
      steps.push(
        actor === 'A' ? { actor, text: `wakes and ${result}`, tone: toneOf(sold === 1) } : { actor, text: result },
      );
    });
  }

  const first = buy('A');
  await Promise.race([pause.reached, first]);
  await buy('B').finally(pause.open);
  await first;
  return { sold, timeline: { kind: 'timeline', title, steps } };
}
