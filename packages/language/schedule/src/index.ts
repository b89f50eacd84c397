export * from './beacons/declaration.ts';
export { FILE_EVENTS, type FileEvent, WATCH_FLAGS, type WatchedPath } from './beacons/options.ts';
export * from './entries.ts';
export * from './job.ts';
export { parseInstant } from './moment.ts';
export * from './own-section.ts';
export * from './scheduler.ts';
export * from './timetable.ts';
