export * from './load.ts';
export * from './log.ts';
export * from './minion-id.ts';
export * from './settings/master.ts';
export * from './settings/minion.ts';
export type { OutputSettings } from './settings/output.ts';
export type { RenderSettings } from './settings/rendering.ts';
export type { TreeSettings } from './settings/trees.ts';
export * from './version.ts';
