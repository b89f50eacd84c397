export { createBuiltInCatalog, createCatalog, hasUserModule, type MinionCatalog } from './catalog.ts';
export * from './module-api.ts';
export { hasRunOwnCode } from './own-code-mark.ts';
export { ANY_NAME, namesOfPythonModule } from './sync/python-names.ts';
export { OWN_CODE_EXTENSION, OWN_CODE_KINDS } from './sync/synced-code.ts';
export { collectUserGrains, hasUserGrains } from './user-grains.ts';
