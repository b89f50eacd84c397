export * from './entries.ts';
export * from './job.ts';
export { parseInstant } from './moment.ts';
export * from './own-section.ts';
export * from './scheduler.ts';
export * from './timetable.ts';
