import { FAULT_LABELS, type FaultName } from '../faults/list.ts';

/** The last two change the checker's own rows, so only it can start them. */
export const CHECK_FAULTS = [...(Object.keys(FAULT_LABELS) as FaultName[]), 'table-rewritten', 'sql-edits'] as const;

export type CheckFault = (typeof CHECK_FAULTS)[number];
