export { connect } from './connect.ts';
export { installSql, uninstall } from './postgres/scripts.ts';
export { type Placement, ring } from './redis/ring.ts';
export type * from './types.ts';
export { Unavailable } from './unavailable.ts';
