export { builtInHasFlag, createBuiltInCatalog, createCatalog, hasUserModule, type MinionCatalog } from './catalog.ts';
export * from './module-api.ts';
export { hasRunOwnCode } from './own-code-mark.ts';
export { ANY_NAME, namesOfPythonModule } from './sync/python-names.ts';
export { ownSource } from './tree-source.ts';
export { collectUserGrains, hasUserGrains } from './user-grains.ts';
