import type { Stamp } from '../freshness/freshness.ts';
import type { Copy } from './copy.ts';

export interface Found {
  /** Missing when the caller has to load the page. It must then call `put` or `giveUp`. */
  copy?: Copy;
  /** Whether another instance was loading the page meanwhile. */
  waited: boolean;
}

/** The tier that instances share. No method rejects: a store that fails is a store that is empty. */
export interface Store {
  /** A copy that reaches the floor, waiting for one that another instance is already loading. */
  getOrClaim(id: number, floor: Stamp): Promise<Found>;
  /** A copy that reaches the floor, if there is one right now. */
  get(id: number, floor: Stamp): Promise<Copy | undefined>;
  put(id: number, copy: Copy, claimed?: Stamp): Promise<void>;
  giveUp(id: number, claimed: Stamp): Promise<void>;
  drop(id: number, epoch: string): Promise<void>;
}

const nothing = async (): Promise<undefined> => undefined;

export const noStore: Store = {
  getOrClaim: async () => ({ waited: false }),
  get: nothing,
  put: nothing,
  giveUp: nothing,
  drop: nothing,
};
