export type * from './audit-records.ts';
export type * from './cluster-records.ts';
export { StoreAwayError } from './database.ts';
export type * from './job-records.ts';
export type * from './minion-records.ts';
export type * from './plan-records.ts';
export type { NoticeListener, Notices } from './postgres/notices.ts';
export { type CountedRun, countedDays, dayOf } from './run-counts.ts';
export type * from './run-records.ts';
export type * from './schema.ts';
export { slices } from './slices.ts';
export * from './store.ts';
export type * from './token-records.ts';
export { WriteError } from './writer.ts';

export const loadStoreTools = (): Promise<typeof import('./tools.ts')> => import('./tools.ts');
