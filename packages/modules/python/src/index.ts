export type { CatalogWithOurs } from './callers.ts';
export { type Extension, useExtension } from './extensions.ts';
export { collectGrains, type GrainsRequest } from './grains.ts';
export { Interpreter } from './interpreter.ts';
export { Library, type LoadedFile } from './library.ts';
export type { PythonError } from './python-error.ts';
export { STAND_IN, targetOf } from './salt/modules.ts';
export { runScript } from './script.ts';
