import type { Stack } from '../stack.ts';

export type Undo = () => Promise<unknown>;

export interface Fault {
  /** Why this stack cannot have it, if it cannot. */
  obstacle?(stack: Stack): string | undefined;
  start(stack: Stack): Promise<Undo>;
}

export const needsProcesses = ({ processes }: Stack): string | undefined =>
  processes ? undefined : 'needs the Docker socket';

export const processesOf = ({ processes }: Stack): NonNullable<Stack['processes']> =>
  processes as NonNullable<Stack['processes']>;
