import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const ROOT = dirname(createRequire(import.meta.url).resolve('shelflife/package.json'));

/** A path in the checkout or the installed package, whether this code runs from source or from `dist/`. */
export const inPackage = (...parts: string[]): string => join(ROOT, ...parts);
