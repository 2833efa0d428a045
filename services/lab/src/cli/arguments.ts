export * from '../arguments.ts';
