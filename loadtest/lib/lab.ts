// What a script says to the lab, when the lab runs it: one line on stderr for each event.
import execution from 'k6/execution';

export const UNDER_LAB = Boolean(__ENV.WITNESS);

export type Event = 'read' | 'write' | 'measuring' | 'progress' | 'limit' | 'unjudged';

export function tell(event: Event, ...words: (string | number)[]): void {
  if (UNDER_LAB) console.log(`@${event} ${words.join(' ')}`);
}

/** Ends the run as failed. An exception would not: k6 logs it, starts the next iteration, and passes. */
export function cannotJudge(reason: string): never {
  const message = `This run cannot be judged: ${reason}.`;
  tell('unjudged', message);
  execution.test.abort(message);
  throw new Error(message);
}
