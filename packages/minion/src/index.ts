export * from './caller.ts';
export * from './open-minion.ts';
export type { Call, Outcome } from '@saltern/runtime';
