export { ANY_NAME, namesOfPythonModule } from '@saltern/registry';
export { builtInHasFlag, createBuiltInCatalog, createCatalog, hasUserModule, type MinionCatalog } from './catalog.ts';
export * from './module-api.ts';
export type { OwnCodeSettings } from './own-code.ts';
export { hasRunOwnCode } from './own-code-mark.ts';
