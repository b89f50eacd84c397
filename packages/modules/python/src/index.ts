export { collectGrains, type GrainsRequest } from './grains.ts';
export { Interpreter } from './interpreter.ts';
export { Library } from './library.ts';
export type { PythonError } from './python-error.ts';
export { runScript } from './script.ts';
export { STAND_IN } from './sources.ts';
