import { ApiRefusal } from '../api-client.ts';
import { gate } from '../gate.ts';
import { type Step, toneOf } from '../report.ts';
import type { Classroom, Lesson } from './classroom.ts';
import { explain } from './terms.ts';

const LOCK_MS = 200;

/** Takes one unit, given the stock that the buyer saw earlier. True if the sale went through. */
type Sell = (id: number, seen: number) => Promise<boolean>;

export const fencing: Lesson = async (classroom) => {
  const { primary, gateway } = classroom.stack;
  const trusting: Sell = async (id, seen) => {
    await primary.query({ text: 'UPDATE stock SET available = $2 WHERE product_id = $1', values: [id, seen - 1] });
    return true;
  };
  const checked: Sell = async (id) => {
    const reply = await gateway.send('POST', `/products/${id}/purchases`, { quantity: 1 });
    if (reply.status >= 300 && reply.status !== 409) throw new ApiRefusal(reply);
    return reply.status < 300;
  };

  classroom.show(explain('lock'));
  const soldWithNoLock = await race(classroom, 'With no lock', false, trusting);
  classroom.record({ units: 1, soldWithNoLock });
  const soldWithExpiredLock = await race(classroom, `With a ${LOCK_MS} ms lock whose holder freezes`, true, trusting);
  classroom.record({ soldWithExpiredLock });
  classroom.show(explain('fencing'));
  const soldWithDatabaseCheck = await race(
    classroom,
    'The same freeze, with fencing: the UPDATE checks the stock',
    true,
    checked,
  );
  classroom.record({ soldWithDatabaseCheck });

  const ok = soldWithNoLock === 2 && soldWithExpiredLock === 2 && soldWithDatabaseCheck === 1;
  const sales = `Of 1 unit in stock, ${soldWithNoLock} were sold with no lock, ${soldWithExpiredLock} with a lock that ran out, and ${soldWithDatabaseCheck} when the database checked each sale.`;
  const moral = ok
    ? 'A lock that expires can order writers, but only the database can refuse one.'
    : 'That should have been 2, 2 and 1.';
  return { ok, conclusion: `${sales} ${moral}` };
};

/** Two buyers want the last unit. A freezes between looking and buying until B has finished. Gives the units sold. */
async function race(classroom: Classroom, title: string, locked: boolean, sell: Sell): Promise<number> {
  classroom.step(title);
  const id = await classroom.newProduct('The last lantern', 1);
  const steps: Step[] = [];
  const frozen = gate();
  let sold = 0;

  async function buy(actor: 'A' | 'B', freeze?: () => Promise<void>): Promise<void> {
    const { available } = await classroom.stack.primary.one<{ available: number }>({
      text: 'SELECT available FROM stock WHERE product_id = $1',
      values: [id],
    });
    steps.push({ actor, text: `sees ${available} in stock${freeze ? ', and freezes' : ''}` });
    await freeze?.();
    const bought = available > 0 && (await sell(id, available));
    sold += Number(bought);
    const result = bought ? `buys it: ${sold} sold, of 1` : 'is refused by Postgres: sold out';
    steps.push(freeze ? { actor, text: `wakes and ${result}`, tone: toneOf(sold === 1) } : { actor, text: result });
  }

  async function buyLocked(actor: 'A' | 'B', freeze?: () => Promise<void>): Promise<void> {
    const instance = await classroom.newInstance();
    const work = (): Promise<void> => {
      steps.push({ actor, text: freeze ? 'takes the lock' : 'takes the lock once it has expired' });
      // A live holder renews its lock. A closed instance, like a frozen one, cannot.
      return buy(actor, freeze && (() => instance.close().then(freeze)));
    };
    await instance.lock(`lesson-${id}`, work, { ttlMs: LOCK_MS, waitMs: 3000 });
  }

  const buyer = locked ? buyLocked : buy;
  const first = buyer('A', frozen.pass);
  await Promise.race([frozen.reached, first]);
  await Promise.all([buyer('B').finally(frozen.open), first]);
  classroom.show({ kind: 'timeline', title, steps });
  return sold;
}
