import { randomUUID } from 'node:crypto';

export function newRunId(at = new Date()): string {
  const time = at.toISOString().slice(2, 19).replace(/[-:]/g, '').replace('T', '-');
  return `${time}-${randomUUID().slice(0, 3)}`;
}
