export * from './mirror.ts';
export * from './pillar-remotes.ts';
export * from './revision.ts';
export * from './sources.ts';
