export type { JobRecords, TargetChange, TargetFacts } from './job-records.ts';
export type { MinionRecords } from './minion-records.ts';
export type { JobRow, KeyRow, KeyStatus, MineRow, MinionDataRow, TargetRow } from './schema.ts';
export * from './store.ts';
