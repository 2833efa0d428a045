import type { Stack } from '../stack.ts';
import { until } from '../until.ts';

export type Undo = () => Promise<unknown>;

export interface Fault {
  /** Why this stack cannot have it, if it cannot. */
  obstacle?(stack: Stack): string | undefined;
  start(stack: Stack): Promise<Undo>;
}

export const needsProcesses = ({ processes }: Stack): string | undefined =>
  processes ? undefined : 'runs only without Docker';

export const processesOf = ({ processes }: Stack): NonNullable<Stack['processes']> =>
  processes as NonNullable<Stack['processes']>;

export async function allReady({ instances }: Stack): Promise<void> {
  for (const instance of instances) await until('the API to recover', () => instance.call('GET', '/readyz'));
}
