import type { Report } from '../report.ts';
export async function runLesson(..._: object[]): Promise<Report> {
  throw new Error();
}
