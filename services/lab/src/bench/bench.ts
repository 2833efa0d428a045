import type { Report } from '../report.ts';
export async function benchCommand(_: object): Promise<Report> {
  throw new Error();
}
