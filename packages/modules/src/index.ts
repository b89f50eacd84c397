export { builtInModules } from './catalog/index.ts';
export { collectCoreGrains } from './grains/core/index.ts';
export { runningProcessGroups, watchProcessGroups } from './host/commands.ts';
export { localHost } from './host/index.ts';
export * from './saltutil/sync-folder.ts';
export { type Parameter, parametersOf } from './sys/parameters.ts';
